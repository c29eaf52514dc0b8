"""SIGKILL real takeovers at random moments, and check that nothing is lost, falsely green or falsely done.

Each repository gets random handoffs: some conflict, some fail `test`, `e2e` or their review at first, and two pass
alone but fail together. One log would fail the Markdown check, and one has a secret beside it.
Its builders misbehave, and its user has uncommitted work, commits, resets and rebases.
`takeover run` is killed and started again until it finishes. Exits 1 on any fault, and keeps that repository. The seed
fixes the handoffs, the dice and the delays, but not how processes interleave.
"""

import argparse
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from soaking.agent import MISDEEDS
from soaking.judge import Judge
from soaking.shop import KINDS, Shop, read
from soaking.user import ACTS, User

LONG = 1000  # kills, in which every misdeed and act must happen
MOST_ENDINGS = 12  # of runs that were not killed, in one repository


class Soak:
    def __init__(self, home: Path, seed: int, kills: int) -> None:
        self.home, self.seed, self.kills_left = home, seed, kills
        self.lock, self.is_stopping = threading.Lock(), False
        self.trials = self.faulty = 0
        self.kills: Counter[str] = Counter()
        self.misdeeds: Counter[str] = Counter()
        self.acts: Counter[str] = Counter()
        self.claims: Counter[str] = Counter()

    def work(self) -> None:
        while self.kills_left and not self.is_stopping:
            with self.lock:
                self.trials = number = self.trials + 1
            self.trial(number)

    def may_kill(self) -> bool:
        with self.lock:
            left, self.kills_left = self.kills_left, max(0, self.kills_left - 1)
        return left > 0

    def trial(self, number: int) -> None:
        seed = f"{self.seed} {number}"
        shop = Shop(self.home / str(number), seed)
        judge = Judge(shop)
        user = User(shop, seed, judge.look)
        try:
            self.take_over(shop, user, judge)
        except subprocess.SubprocessError as error:
            judge.faults.append(f"{error} {error.stderr or ''}".strip())
        faults = "; ".join(dict.fromkeys(judge.faults))
        with self.lock:
            self.faulty += bool(faults)
            self.misdeeds.update(read(shop.notes / "misdeeds").splitlines())
            self.acts += user.did
            self.claims += judge.claims
            verdict = f"{faults} (kept in {shop.folder})" if faults else "ok"
            print(f"repository {number}, {self.kills.total()} kills so far: {verdict}", flush=True)
        if not faults:
            shutil.rmtree(shop.folder)

    def take_over(self, shop: Shop, user: User, judge: Judge) -> None:
        endings = 0
        while not self.is_stopping:
            code = shop.run(self.may_kill, judge.look if shop.chance.random() < 0.05 else None)
            if code == -signal.SIGKILL:
                with self.lock:
                    self.kills[shop.last_event()] += 1
                user.act()
                continue
            endings += 1
            status = judge.look()
            # A run exits 2 when the user's reset took a log that another depends on. The screen says how to restore it.
            if code not in (0, 2, 3) or endings == MOST_ENDINGS or not user.follow(status):
                needs = [f"{need['topic']} {need['message']}".strip() for need in status["needs"]]
                judge.faults += [f"the last run exited {code}: {needs}"] * bool(code)
                judge.conclude(user, status)
                return


def tally(title: str, counts: Counter[str], expected: Iterable[str] = ()) -> None:
    names = sorted({*counts, *expected}, key=lambda name: (-counts[name], name))
    print(f"{title}:", ", ".join(f"{name} {counts[name]}" for name in names))


def isolate(home: Path) -> None:
    (home / ".gitconfig").write_text("[user]\nname = Soak\nemail = soak@localhost\n")
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(home), LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
    os.environ["HANDOFF_SANDBOX"] = "off"  # most of the builders' misdeeds would otherwise be refused


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=LONG, help=f"how many SIGKILLs (default: {LONG})")
    parser.add_argument("--jobs", type=int, default=2, help="repositories at once (default: 2)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    options = parser.parse_args()
    if min(options.kills, options.jobs) < 1:
        parser.error("--kills and --jobs must be at least 1")
    home, started = Path(tempfile.mkdtemp(prefix="handoff-soak-")).resolve(), time.monotonic()
    isolate(home)
    soak = Soak(home, options.seed, options.kills)
    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            for job in [pool.submit(soak.work) for _ in range(options.jobs)]:
                job.result()
        finally:
            soak.is_stopping = True  # after Ctrl-C, each job ends with its next kill
    tally("Last event before each kill", soak.kills)
    tally("The builders' misdeeds", soak.misdeeds, MISDEEDS)
    tally("The user's acts", soak.acts, ACTS)
    tally("Checked in `takeover status`, and commits judged", soak.claims, ["green", "closed"])
    seen = soak.misdeeds + soak.acts + soak.claims
    never = [name for name in (*MISDEEDS, *ACTS, "green", "closed") if not seen[name] and options.kills >= LONG]
    if never:
        print("Never happened, and so is untested:", ", ".join(never))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{soak.kills.total()} SIGKILLs, {soak.trials} repositories, {soak.trials * len(KINDS)} topics, "
        f"{soak.faulty} with faults (seed {options.seed}, {time.monotonic() - started:.0f} s, "
        f"{used.ru_utime + used.ru_stime:.0f} s of CPU in commands)"
    )
    if not soak.faulty:
        shutil.rmtree(home)
    return int(bool(soak.faulty or never))


if __name__ == "__main__":
    sys.exit(main())
