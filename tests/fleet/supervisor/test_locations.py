from fleet.store.captures import read_warc, unpack
from fleet.wire.clock import Clock


async def test_nodes_and_the_worst_of_each_clock_are_recorded(make_world):
    world = make_world()
    world.nodes = {"p01": "north", "p02": "south", "p03": "north"}
    world.clocks = {"p01": Clock(-2.0, 0.001)}
    await world.go(until="d01-q02-newest")
    world.nodes["p03"], world.clocks["p01"] = "south", Clock(0.5, 0.004)
    world.restart_supervisor()
    await world.go()
    journal = world.run.journal
    assert journal.note("nodes") == {"p01": ["north"], "p02": ["south"], "p03": ["north", "south"]}
    assert [(event["puppet"], event["detail"]) for event in world.events("moved")] == [("p03", "north -> south")]
    assert journal.note("clocks")["p01"] == {"offset_s": -2.0, "uncertainty_s": 0.004}
    assert unpack(read_warc(world.folder / "captures/d01/d01-q01-featured.warc.zst"))["p01"].clock == Clock(-2.0, 0.001)


async def test_one_machine_has_no_nodes(make_world):
    world = make_world()
    await world.go()
    assert world.run.journal.note("nodes") is None
