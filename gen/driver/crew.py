"""Workers that keep their state between requests, and that may die without harm to the others."""

import multiprocessing
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Generic, NamedTuple, TypeVar

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class Lost(NamedTuple):
    """In place of an answer: the worker has ended, and a new one will take its seat."""

    is_overdue: bool  # it was ended for taking too long


class Crew(Generic[Request, Answer]):
    """Each seat's process starts at its first request. A crew of one works in this process."""

    def __init__(self, new_worker: Callable[[], Callable[[Request], Answer]], seats: int) -> None:
        self._new_worker, self._seats = new_worker, range(max(seats, 1))
        self._local = new_worker() if seats <= 1 else None
        self._local_answers: list[Answer] = []
        self._started: dict[int, tuple[multiprocessing.process.BaseProcess, Connection]] = {}
        self._deadlines: dict[int, float] = {}  # of the seats that owe an answer

    @property
    def idle(self) -> list[int]:
        return [seat for seat in self._seats if seat not in self._deadlines]

    def send(self, seat: int, request: Request, seconds: float) -> None:
        """Ask an idle seat, whose process is ended if it takes more than `seconds`."""
        self._deadlines[seat] = time.monotonic() + seconds
        if self._local:
            self._local_answers.append(self._local(request))
            return
        if seat not in self._started:
            context = multiprocessing.get_context("spawn")  # as in `parallel`
            near, far = context.Pipe()
            process = context.Process(target=_serve, args=(self._new_worker, far), daemon=True)
            process.start()
            far.close()
            self._started[seat] = process, near
        try:
            self._started[seat][1].send(request)
        except OSError:
            return  # it has died, as `receive` will find

    def receive(self) -> tuple[int, Answer | Lost]:
        """Wait for the next answer, and give its seat too."""
        if self._local:
            return self._deadlines.popitem()[0], self._local_answers.pop()
        pipes = {seat: self._started[seat][1] for seat in self._deadlines}
        while True:
            ready = wait(list(pipes.values()), timeout=1)
            for seat, deadline in self._deadlines.items():  # the longest wait first
                if pipes[seat] in ready:
                    return seat, self._answer(seat)
                if time.monotonic() > deadline:
                    self._end(seat)
                    return seat, Lost(is_overdue=True)

    def close(self) -> None:
        for seat in list(self._started):
            self._end(seat)

    def _answer(self, seat: int) -> Answer | Lost:
        try:
            answer: Answer = self._started[seat][1].recv()
        except (EOFError, OSError):
            self._end(seat)
            return Lost(is_overdue=False)
        del self._deadlines[seat]
        return answer

    def _end(self, seat: int) -> None:
        process, pipe = self._started.pop(seat)
        self._deadlines.pop(seat, None)
        process.terminate()
        process.join(timeout=1)
        process.kill()  # native code, such as a solver's, heeds no signal
        process.join()
        pipe.close()


def _serve(new_worker: Callable[[], Callable[[Request], Answer]], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the first process hears Ctrl-C, and ends this
    signal.signal(signal.SIGTERM, _leave)
    worker = new_worker()
    while True:
        try:
            request = pipe.recv()
        except (EOFError, OSError):  # the first process has gone
            return
        answer = worker(request)
        try:
            pipe.send(answer)
        except OSError:
            return


def _leave(*_: object) -> None:
    """Unwind, so that scratch folders are removed."""
    raise SystemExit
