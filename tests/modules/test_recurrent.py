import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from syntax_nmt.modules.recurrent import BiLstm


def batch():
    return torch.randn(6, 3, requires_grad=True), torch.randint(6, (5, 3))


def test_it_equals_torchs_bidirectional_lstm_on_packed_sentences():
    ours, stock = BiLstm(3, 4), torch.nn.LSTM(3, 4, bidirectional=True)
    for suffix, lstm in (("", ours.rightwards), ("_reverse", ours.leftwards)):
        getattr(stock, f"weight_ih_l0{suffix}").data = lstm.input_gates.weight.data
        getattr(stock, f"weight_hh_l0{suffix}").data = lstm.recurrent_gates.weight.data
        getattr(stock, f"bias_ih_l0{suffix}").data = lstm.input_gates.bias.data.normal_()
        getattr(stock, f"bias_hh_l0{suffix}").data.zero_()
    (vectors, places), lengths = batch(), torch.tensor([2, 5, 1])

    states, last = ours(vectors, places, lengths)
    packed, (hidden, _) = stock(pack_padded_sequence(vectors[places], lengths, False, False))
    real = torch.arange(5) < lengths[:, None]
    torch.testing.assert_close(states[real], pad_packed_sequence(packed, True)[0][real])
    torch.testing.assert_close(last, torch.cat([*hidden], dim=1))
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), vectors) for x in (last, hidden)))
