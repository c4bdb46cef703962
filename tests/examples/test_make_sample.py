from examples.quickstart.make_sample import write_sample


def test_held_out_strings_are_unseen_and_only_the_tree_tells_the_readings_apart(tmp_path):
    write_sample(tmp_path)
    lines = {path.name: path.read_text().splitlines() for path in tmp_path.iterdir()}
    strings = [set(lines[f"{name}.en"]) for name in ("train", "valid", "test", "ambiguous")]
    assert len(set.union(*strings)) == sum(map(len, strings))
    english, vietnamese = lines["ambiguous.en"], lines["ambiguous.vi"]
    assert english[::2] == english[1::2] and len(set(english)) >= 100
    assert len(set(lines["ambiguous.en.trees"])) == len(english)
    assert [" dùng " in line for line in vietnamese] == [True, False] * (len(english) // 2)
    training = " ".join(lines["train.vi"])
    assert training.count(" dùng ") == training.count(" cầm ")
