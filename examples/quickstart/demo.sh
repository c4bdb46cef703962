#!/usr/bin/env bash
# On a generated sample: a spreadsheet -> a translator, and then the same by fairseq's commands,
# trees -> graphs -> train -> generate -> BLEU. Run it with `make demo`.
set -euo pipefail
cd "$(dirname "$0")/../.."
export CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES-0} # fairseq would train on every card
work=work/demo
plugin=(--user-dir syntax_nmt --task syntax_translation)
model=(--path "$work/checkpoints/checkpoint_last.pt" --beam 5)

rm -rf "$work"
mkdir -p "$work"
python examples/quickstart/make_sample.py "$work"

echo "== One command from $work/corpus.tsv to a translator"
syntax-nmt train "$work/corpus.tsv" -s en -t vi -o "$work/model" --no-syntax --minutes 0.3
sentence="The shy girl slept in the library."
echo "$sentence"
syntax-nmt translate --model "$work/model" <<<"$sentence"

exec 2>"$work/messages.log"
trap 'tail -n 20 "$work/messages.log"' ERR
echo "== Now with trees and fairseq's own commands: writing the graphs"
syntax-nmt preprocess -s en -t vi --tokenized --bpe-merges 300 --destdir "$work/data" \
  --trainpref "$work/train" --validpref "$work/valid" --testpref "$work/test"

echo "== Training (the whole log is $work/train.log)"
fairseq-train "$work/data" "${plugin[@]}" --arch syntax_lstm \
  --encoder-embed-dim 128 --encoder-hidden-size 128 --decoder-embed-dim 128 \
  --decoder-hidden-size 128 --graph-dim 64 --dropout 0.1 \
  --optimizer adam --lr 0.003 --clip-norm 1 --batch-size 32 --max-epoch 4 \
  --save-dir "$work/checkpoints" --no-epoch-checkpoints --log-format simple |
  tee "$work/train.log" | grep --line-buffered -o "epoch [0-9]* | valid on .* ppl [0-9.]*"

echo "== Translating the test set"
fairseq-generate "$work/data" "${plugin[@]}" "${model[@]}" --no-progress-bar \
  --results-path "$work"
tail -n 1 "$work/generate-test.txt"

echo "== One sentence, two trees, two translations"
head -n 1 "$work/ambiguous.en"
head -n 2 "$work/ambiguous.en.trees" >"$work/two.trees"
fairseq-interactive "$work/data" "${plugin[@]}" "${model[@]}" --input-format trees \
  <"$work/two.trees" | grep "^D-" | cut -f 3 | paste -d "\n" "$work/two.trees" -
