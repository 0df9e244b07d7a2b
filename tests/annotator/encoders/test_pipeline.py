import numpy as np

from annotator.encoders.pipeline import encode_files


def test_unreadable_files_are_named_in_their_place_and_stop_nothing(encoder, pictures, tmp_path):
    paths = [tmp_path / name for name in ["first.png", "text.jpg", "absent.jpg", "last.png"]]
    pictures[0].save(paths[0])
    paths[1].write_text("not a picture")
    pictures[1].save(paths[3])

    results = list(encode_files(encoder, paths))

    assert [result.path for result in results] == paths
    assert [bool(result.error) for result in results] == [False, True, True, False]
    assert results[1].features is None
    np.testing.assert_array_equal([results[0].features, results[3].features], encoder.encode(pictures[:2]))
