from tests.released.support.help_pages import help_of, offered, required


def test_every_command_still_takes_what_it_took(release):
    pages = {file.stem: file.read_text() for file in sorted(release.glob("help/*.txt"))}
    assert {"agent", "agent.hook", "agent.learn.export"} <= pages.keys()
    breaks = []
    for name, was in pages.items():
        now = help_of(*name.split(".")[1:])
        assert "--help" in offered(was)
        breaks += [f"{name} has lost {part}" for part in offered(was) - offered(now)]
        breaks += [f"{name} now requires {part}" for part in required(now) - required(was)]
    assert breaks == []
