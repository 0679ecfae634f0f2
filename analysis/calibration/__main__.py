import argparse

from analysis.calibration import SCENARIOS, experiments_for, fails, rates


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure error rates and power on simulated experiments.")
    parser.add_argument("experiments", type=int, nargs="?", default=2000, help="for each row; slow rows take fewer")
    parser.add_argument("--only", default="", help="the rows whose names have this text")
    options, failed = parser.parse_args(), 0
    if not (chosen := [name for name in SCENARIOS if options.only in name]):
        parser.error(f"no row's name has {options.only!r}")
    for scenario in chosen:
        experiments = experiments_for(scenario, options.experiments)
        print(f"{scenario} ({experiments} experiments)")
        for (test, event), value in rates(scenario, experiments).items():
            shown = f"{value:7.3f}" if event in ("width", "widest", "bias") else f"{value:7.1%}"
            print(f"  {test:48} {event:12}{shown}{'  past its limit' * fails(test, event, value)}", flush=True)
            failed += fails(test, event, value)
    return int(failed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
