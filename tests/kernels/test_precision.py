import pytest
import torch

from syntax_nmt.errors import InputError
from syntax_nmt.kernels import products
from syntax_nmt.kernels.precision import compute_dtype, has_vnni, translation_dtype

CPU, CUDA = torch.device("cpu"), torch.device("cuda")


@pytest.fixture
def newest_cpu(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: True)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    for name in ("ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("variable", ["ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"])
@pytest.mark.parametrize(
    ("limit", "dtype", "vnni"),
    [
        ("", torch.bfloat16, True),
        ("avx512_core_bf16", torch.bfloat16, True),
        ("AVX512_CORE_VNNI", torch.float32, True),
        ("AVX2", torch.float32, False),
    ],
)
def test_auto_follows_what_onednn_may_use(newest_cpu, monkeypatch, variable, limit, dtype, vnni):
    monkeypatch.setenv(variable, limit)
    assert (translation_dtype("auto", CPU), has_vnni()) == (dtype, vnni)


def test_without_onednn_auto_is_fp32_and_int8_is_refused(newest_cpu, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    monkeypatch.setattr(products, "_is_amd", lambda: True)
    assert compute_dtype("auto", CPU) == torch.float32
    assert not products._onednn_takes(torch.eye(2))
    with pytest.raises(InputError, match="oneDNN"):
        compute_dtype("int8", CPU)


@pytest.mark.parametrize(
    ("major", "ours", "pretrained"),
    [
        (6, torch.float32, torch.float32),
        (7, torch.float16, torch.float32),
        (8, torch.bfloat16, torch.bfloat16),
    ],
)
def test_auto_on_each_generation_of_gpus(monkeypatch, major, ours, pretrained):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (major, 0))
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: major >= 8)
    assert (translation_dtype("auto", CUDA), compute_dtype("auto", CUDA)) == (ours, pretrained)


@pytest.mark.parametrize("is_amd", [False, True])
def test_each_makers_products_are_right(monkeypatch, is_amd):
    monkeypatch.setattr(products, "_is_amd", lambda: is_amd)
    inputs, weight, bias = torch.randn(5, 7), torch.randn(3, 7), torch.randn(3)
    found = products.linear(inputs, weight, bias), products.packed_product(weight, bias)(inputs)
    torch.testing.assert_close(found, (inputs @ weight.T + bias,) * 2)
