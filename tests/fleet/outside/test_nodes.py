from fleet.outside.nodes import read_nodes


def test_row_numbers_and_text_are_not_measures(tmp_path, caplog):
    rows = ["Unnamed: 0,arm,tree,path,depth,title,views", "0,a,1,l,1,1984,5", "1,a,1,l,2,Dune,", "2,b,1,l,1,Emma,7"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    assert list(read_nodes(tmp_path / "t.csv")[1]) == ["views"]
    assert "not compared: title" in caplog.text
