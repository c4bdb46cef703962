import torch

from tests.forests import net_input, random_model, random_sentences


@torch.no_grad()
def test_the_decoder_follows_equations_11_to_14():
    model, batch = random_model("syntax_lstm"), net_input(random_sentences([6]))
    decoder, encoded = model.decoder, model.encoder.forward_torchscript(batch)

    def attend(attention, state, items):
        hidden = [(attention.query(state) + attention.key(item)).tanh() for item in items]
        return (torch.stack(hidden) @ attention.vector).softmax(0) @ items

    cell = decoder.bridge(torch.cat([encoded.last[0], encoded.graph.summary[0]]))
    state = cell.tanh()
    w_o = decoder.vocabulary.weight @ torch.cat([torch.eye(16), decoder.context_readout.weight], 1)
    for token, logits in zip(batch["prev_output_tokens"][0], model(**batch)[0][0], strict=True):
        context = attend(decoder.attentions[0], state, encoded.source[0])
        graph_context = attend(decoder.attentions[1], state, encoded.graph.nodes[0])
        gates = decoder.input_gates(decoder.embedding(token, torch.float32))
        i, f, g, o = (
            gates + decoder.recurrent_gates(torch.cat([state, context, graph_context]))
        ).chunk(4)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        state = o.sigmoid() * cell.tanh()
        expected = w_o @ torch.cat([state, context, graph_context]) + decoder.vocabulary.bias
        torch.testing.assert_close(logits, expected)
