import torch
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.kernels.candidates import top_candidates


@given(st.integers(1, 6), st.integers(2, 700), st.integers(1, 12), st.integers(0, 999))
def test_top_candidates_equals_topk_over_everything(beams, vocabulary, count, seed):
    torch.manual_seed(seed)
    log_probs, scores = torch.randn(3, beams, vocabulary), torch.randn(3, beams)
    best, places = top_candidates(log_probs, scores, count)
    expected = (log_probs + scores[:, :, None]).flatten(1).topk(min(count, beams * vocabulary - 1))
    assert torch.equal(best, expected.values)
    assert torch.equal(places, expected.indices)
