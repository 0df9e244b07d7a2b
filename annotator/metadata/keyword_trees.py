"""The two XMP fields that keep keywords as a tree: ACDSee's categories, and the Metadata Working Group's."""

from collections.abc import Iterable, Iterator

from lxml import etree

from annotator.metadata.keywords import Branch, tidy

MWG_KEYWORDS = "http://www.metadataworkinggroup.com/schemas/keywords/"

_MWG = f"{{{MWG_KEYWORDS}}}"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"


def acdsee_branches(tree: str) -> Iterator[Branch]:
    """The field's text is XML of its own: `<Category Assigned="1">Skagen</Category>`, nested."""
    # digiKam leaves "&" unescaped in it.
    parser = etree.XMLParser(resolve_entities=False, recover=True)
    root = etree.fromstring(tree.replace("& ", "&amp; ").encode(), parser)
    if root is None or parser.error_log:
        return
    for node in root.iterfind(".//Category[@Assigned='1']"):
        yield _branch(each.text or "" for each in (node, *node.iterancestors("Category")))


def acdsee_tree(branches: Iterable[Branch]) -> str:
    nodes: dict[Branch, etree._Element] = {(): etree.Element("Categories")}
    for branch, assigned in _nodes(branches):
        nodes[branch] = etree.SubElement(nodes[branch[:-1]], "Category", Assigned=str(int(assigned)))
        nodes[branch].text = branch[-1]
    return etree.tostring(nodes[()], encoding=str)


def mwg_branches(tree: etree._Element) -> Iterator[Branch]:
    """A keyword that does not say whether it is applied is so if it has no children."""
    for node in tree.iter(etree.Element):
        is_leaf = node.find(f"{_MWG}Children/*/*") is None
        if _member(node, "Keyword") and (_member(node, "Applied") or str(is_leaf)).lower() == "true":
            yield _branch(_member(each, "Keyword") for each in (node, *node.iterancestors()))


def fill_mwg(tree: etree._Element, branches: Iterable[Branch]) -> None:
    tree.set(f"{_RDF}parseType", "Resource")
    nodes: dict[Branch, etree._Element] = {(): tree}
    bags: dict[Branch, etree._Element] = {}
    for branch, applied in _nodes(branches):
        if (above := branch[:-1]) not in bags:
            children = etree.SubElement(nodes[above], _MWG + ("Children" if above else "Hierarchy"))
            bags[above] = etree.SubElement(children, f"{_RDF}Bag")
        nodes[branch] = etree.SubElement(bags[above], f"{_RDF}li", {f"{_RDF}parseType": "Resource"})
        etree.SubElement(nodes[branch], f"{_MWG}Keyword").text = branch[-1]
        etree.SubElement(nodes[branch], f"{_MWG}Applied").text = str(applied)


def _nodes(branches: Iterable[Branch]) -> list[tuple[Branch, bool]]:
    """Each node after its ancestors, and whether it is a keyword in its own right."""
    leaves = dict.fromkeys(branches)
    nodes = dict.fromkeys(branch[: depth + 1] for branch in leaves for depth in range(len(branch)))
    return [(node, node in leaves) for node in nodes]


def _member(node: etree._Element, name: str) -> str:
    return node.get(_MWG + name) or node.findtext(_MWG + name) or ""


def _branch(upwards: Iterable[str]) -> Branch:
    return tuple(filter(None, map(tidy, upwards)))[::-1]
