"""ONNX Runtime's CPU provider runs the GPU's graphs here. CUDA itself is checked by benchmarks/gpu.py."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from annotator.arrays import unit
from annotator.encoders import cuda, gpu, load_encoder, pipeline, sharing, targets
from annotator.encoders.clip import Clip
from annotator.encoders.converted import PICTURE_TOWER, converted_folder, open_session
from annotator.encoders.export import export
from annotator.encoders.graph import Graph
from annotator.encoders.networks import load_network
from annotator.encoders.pipeline import encode_files
from annotator.encoders.siglip import Siglip
from annotator.encoders.targets import Target
from annotator.errors import ThemetagError

pytestmark = pytest.mark.filterwarnings("ignore:Specified provider")
FALLBACK = "The GPU cannot be used ({}), so pictures are encoded on the CPU"
PIXELS = np.zeros((64, 64, 3), np.uint8)


@pytest.fixture(scope="module")
def gpu_folder(tiny_clip, tmp_path_factory):
    export(
        load_network(str(tiny_clip)), Target.GPU_FLOAT32, folder := tmp_path_factory.mktemp("gpu") / "tower"
    )
    return folder


@pytest.fixture
def on_cpu(encoder, pictures):
    return load_encoder(encoder.name).encode(pictures)


@pytest.fixture
def gpu_build(on_cpu, gpu_folder, monkeypatch):
    """Gives the folder of the locks and sockets, which is each test's own, and short enough for a socket."""

    def folder_for(source, target, progress):
        return gpu_folder if target.is_gpu else converted_folder(source, target, progress)

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [cuda.PROVIDER])
    monkeypatch.setattr("annotator.encoders.encoder.converted_folder", folder_for)
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setattr(gpu, "cache_folder", lambda: Path(folder))
        yield folder


@pytest.fixture
def card(gpu_build, monkeypatch):
    """A card that works. Gives the list of the towers that were loaded onto it."""
    loaded = []
    monkeypatch.setattr(cuda, "PROVIDER", "CPUExecutionProvider")
    monkeypatch.setattr(gpu, "CudaTower", lambda path: loaded.append(cuda.CudaTower(path)) or loaded[-1])
    return loaded


def test_features_are_those_of_the_cpu_and_do_not_depend_on_the_batch(card, encoder, pictures, on_cpu):
    together = encoder.encode(pictures * 20)
    assert encoder.is_on_gpu and (together[:4] * on_cpu).sum(axis=1).min() > 0.999
    np.testing.assert_array_equal(together, [encoder.encode([picture])[0] for picture in pictures] * 20)


def test_files_are_decoded_while_the_card_is_busy(card, encoder, pictures, tmp_path, monkeypatch):
    count, decoded, submit, run = 8, threading.Semaphore(0), gpu.GpuTower.submit, cuda.CudaTower.encode_images
    passes = []

    def slow(tower, batch):
        if not passes:
            assert all(decoded.acquire(timeout=30) for _ in range(count))
        passes.append(len(batch))
        return run(tower, batch)

    monkeypatch.setattr(cuda.CudaTower, "encode_images", slow)
    monkeypatch.setattr(
        gpu.GpuTower, "submit", lambda it, new: (submit(it, new), decoded.release(len(new)))[0]
    )
    pictures[0].save(path := tmp_path / "a.png")
    assert all(result.features is not None for result in encode_files(encoder, [path] * count))
    assert sum(passes) == count and len(passes) <= 2


def test_long_run_goes_on_in_processes_with_the_same_results(card, encoder, pictures, tmp_path, monkeypatch):
    paths = [tmp_path / f"{number}.png" for number in range(5)]
    for picture, path in zip(pictures, paths, strict=False):
        picture.save(path)

    def results():
        return [(r.path, r.error or list(r.features)) for r in encode_files(encoder, paths * 9)]

    in_threads, here = results(), []
    monkeypatch.setattr(pipeline, "IN_THREADS", 3)
    monkeypatch.setattr(pipeline, "MANY_CORES", 1)
    monkeypatch.setattr(encoder, "submit", lambda new, run=encoder.submit: here.extend(new) or run(new))
    assert (
        results() == in_threads
        and len(here) == 3
        and in_threads[-1] == (paths[4], "no such file or directory")
    )


def test_cuda_that_does_not_start_is_named_once_and_not_on_standard_output(
    gpu_build, encoder, pictures, on_cpu, monkeypatch, caplog, capsys
):
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcublas.so.13"))
    np.testing.assert_array_equal(encoder.encode(pictures), on_cpu)
    assert caplog.messages == [FALLBACK.format("Failed to load libcublas.so.13")]
    assert not encoder.is_on_gpu and not capsys.readouterr().out


def full(*arguments):
    raise RuntimeError("cuda_call.cc:146 CudaCall(ERRTYPE) CUDA failure 2: out of memory ; GPU=0\n more")


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (full, "CUDA failure 2: out of memory"),
        (lambda *arguments: [np.full((32, 32), np.nan)], "it gave features that are not numbers"),
    ],
)
def test_card_that_fails_later_loses_no_picture(card, encoder, pictures, on_cpu, caplog, run, cause):
    encoder.encode(pictures)
    card[0]._session.run = run
    np.testing.assert_array_equal(encoder.encode(pictures * 20), [*on_cpu] * 20)
    assert caplog.messages == [FALLBACK.format(cause)]


def test_offline_machine_without_the_graph_for_the_gpu_uses_the_cpu(
    card, encoder, pictures, on_cpu, monkeypatch, caplog
):
    def offline(source, target, progress):
        if target.is_gpu:
            raise ThemetagError("no network")
        return converted_folder(source, target, progress)

    monkeypatch.setattr("annotator.encoders.encoder.converted_folder", offline)
    np.testing.assert_array_equal(encoder.encode(pictures), on_cpu)
    assert caplog.messages == [FALLBACK.format("no network")]


def test_hidden_card_is_left_alone(card, encoder, pictures, on_cpu, monkeypatch, caplog):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    np.testing.assert_array_equal(encoder.encode(pictures), on_cpu)
    assert not card and not caplog.messages


HOLDER = """
import sys, numpy, pathlib
from annotator.encoders import cuda, gpu
cuda.PROVIDER, gpu.cache_folder = "CPUExecutionProvider", lambda: pathlib.Path(sys.argv[1])
gpu.GpuTower(pathlib.Path(sys.argv[2]), "all").submit([numpy.zeros((64, 64, 3), "uint8")]).result()
print(flush=True), input()
"""


def test_workers_share_one_copy_and_one_takes_over_from_a_killed_holder(
    card, gpu_build, gpu_folder, encoder, pictures, caplog
):
    command = [sys.executable, "-c", HOLDER, gpu_build, gpu_folder / PICTURE_TOWER]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    workers = [encoder, load_encoder(encoder.name)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as holder:
        holder.stdout.readline()
        before = [worker.encode(pictures) for worker in workers]
        assert not card
        holder.kill()
    np.testing.assert_array_equal([worker.encode(pictures) for worker in workers], before)
    assert len(card) == 1 and not caplog.messages


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_child_sends_its_pictures_to_its_parent(card, encoder, pictures):
    expected = encoder.encode(pictures)

    def check():
        np.testing.assert_array_equal(encoder.encode(pictures), expected)
        assert len(card) == 1

    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_suspended_holder_does_not_hold_up_the_others(card, gpu_folder, monkeypatch, caplog):
    holder, other = (gpu.GpuTower(gpu_folder / PICTURE_TOWER, "all") for _ in range(2))
    holder.submit([PIXELS]).result()
    resumed = threading.Event()
    card[0].encode_images = lambda pictures: resumed.wait() and np.ones((1, 1, 32), np.float32)
    monkeypatch.setattr(sharing, "PATIENCE_SECONDS", 0.01)
    failure = other.submit([PIXELS]).exception()
    resumed.set()
    assert isinstance(failure, gpu.GpuUnusable)
    assert caplog.messages == [FALLBACK.format("the process that holds it does not answer")]


@pytest.mark.parametrize("network", [Clip, Siglip])
def test_batched_graph_in_half_precision_gives_the_cpus_features_and_regions(network, tmp_path, monkeypatch):
    monkeypatch.setattr(targets, "GPU_BATCH", 3)
    monkeypatch.setattr(sys.modules[network.__module__], "LAYERS", 2)
    pixels = np.random.default_rng(0).integers(0, 256, (3, 28, 28, 3), np.uint8)
    sessions = []
    for target in (Target.GPU_FLOAT16, Target.FLOAT32):
        graph = Graph(path := tmp_path / f"{target}.onnx", target)
        graph.save(pixels[: target.batch], [], [network(narrow_weights).picture_tower(graph)])
        sessions.append(open_session(path))
    (batched,) = sessions[0].run(None, {"input": pixels})
    alone = np.concatenate([sessions[1].run(None, {"input": each[None]})[0] for each in pixels])
    assert batched.dtype == np.float32 and np.abs(unit(batched) - unit(alone)).max() < 0.002
    assert np.abs(unit(alone[0]) - unit(alone[1])).max() > 0.02


def narrow_weights(name, width=128):
    """Either network's, with two heads, for pictures of 28 pixels."""
    shapes = {
        "conv1.weight": (width, 3, 4, 4),
        "positional_embedding": (50, width),
        "visual.proj": (width, width),
        "patch_embedding.weight": (width, 3, 2, 2),
        "position_embedding.weight": (196, width),
        "probe": (1, 1, width),
        "in_proj_weight": (3 * width, width),
        "in_proj_bias": (3 * width,),
    }
    is_norm = "ln_" in name or "norm" in name
    usual = (width, width) if name.endswith("weight") and not is_norm else (width,)
    shape = next((shape for end, shape in shapes.items() if name.endswith(end)), usual)
    values = np.random.default_rng(list(name.encode())).normal(0, width**-0.5, shape)
    return (values + (is_norm and name.endswith("weight"))).astype(np.float32)
