"""Holds the page's controls, and the clock that plays frames."""

import bisect
import threading
import time
from collections.abc import Sequence
from typing import Any, Self

import viser

from stiction._batch import Batch
from stiction.errors import ArgumentError
from stiction.viewer._sources import CONTACTS, History, Source, has_contacts
from stiction.viewer._stage import Stage

LOOPBACK, PORT = "127.0.0.1", 8080
_TICK_SECONDS = 1 / 30
_DEFAULT_WORLDS_KEPT = 16


class Player:
    """Serves a source until it is closed. A `live` player shows the newest frame."""

    def __init__(self, source: Source, host: str, port: int, live: bool) -> None:
        self._source, self._live = source, live
        self._server = viser.ViserServer(host, port, label="Stiction", verbose=False)
        self._server.gui.configure_theme(show_share_button=False, show_logo=False)
        self._stage = Stage(self._server, source.model)
        self._stage.aim_camera(source.frame(0, 0))
        self._add_controls(self._server.gui)
        self._clock, self._last_frame = source.time(0), 0
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._play, daemon=True)
        self._thread.start()

    def _add_controls(self, gui: viser.GuiApi) -> None:
        worlds = self._source.worlds
        self._playing: Any = gui.add_checkbox("Live" if self._live else "Play", True)
        self._frame: Any = gui.add_slider("Frame", 0, max(len(self._source) - 1, 1), 1, 0)
        self._speed = gui.add_slider("Speed", 0.05, 2.0, 0.05, 1.0, visible=not self._live)
        self._world = gui.add_number("World", worlds[0], min=min(worlds), max=max(worlds), step=1)
        self._forces = gui.add_slider(
            "Forces", 0.0, 10.0, 0.1, 1.0, hint="The length of the arrows"
        )
        self._follow = gui.add_checkbox("Follow", self._stage.follows)
        self._collides = gui.add_checkbox(
            "Collision", False, hint="Draws the shapes that collide, with meshes as their hulls"
        )
        self._caption = gui.add_markdown("")

    def _pause_if_dragged(self) -> None:
        """Runs on the clock's thread, since a callback could come after playback has moved on."""
        if self._playing.value and self._frame.value != self._last_frame:
            self._playing.value, dragged_to = False, self._frame.value
            # Playback may have moved the page's slider since, and viser sends only changes.
            with self._server.atomic():
                self._frame.value = dragged_to + 1
                self._frame.value = dragged_to

    @property
    def url(self) -> str:
        """The address at which the page is served."""
        return f"http://{self._server.get_host()}:{self._server.get_port()}"

    def _advance(self, seconds: float) -> int:
        source, last = self._source, len(self._source) - 1
        self._frame.max = max(last, 1)
        self._pause_if_dragged()
        if not self._playing.value:
            self._last_frame = self._frame.value
            index = min(int(self._last_frame), last)
            self._clock = source.time(index)
            return index
        self._clock += seconds * self._speed.value
        if self._clock > source.time(last) + _TICK_SECONDS:
            self._clock = source.time(0)
        due = bisect.bisect(range(last + 1), self._clock, key=source.time) - 1
        self._frame.value = self._last_frame = last if self._live else max(due, 0)
        return self._last_frame

    def _draw(self, index: int, world: int) -> None:
        worlds = self._source.worlds
        if world not in worlds:
            self._caption.content = f"World {world} is not kept."
            return
        frame = self._source.frame(index, worlds.index(world))
        caption = f"World {world} at {float(frame['time']):.3f} s."
        try:
            self._stage.draw(frame, self._follow.value, self._forces.value, self._collides.value)
        except ArgumentError:
            caption += " Its state is not finite."
        if not has_contacts(frame):
            caption += f" For forces, record `ctrl`, or `{','.join(CONTACTS)}`."
        self._caption.content = caption

    def _play(self) -> None:
        last_tick, last_view = time.monotonic(), None
        while not self._closed.wait(_TICK_SECONDS):
            now = time.monotonic()
            index, last_tick = self._advance(now - last_tick), now
            settings = self._follow.value, self._forces.value, self._collides.value
            view = (index, int(self._world.value), settings)
            if self._live or view != last_view:
                self._draw(*view[:2])
            last_view = view

    def wait(self) -> None:
        """Keeps serving until Ctrl-C."""
        self._thread.join()

    def close(self) -> None:
        """Stops the server. The end of a `with` block calls this too."""
        self._closed.set()
        self._thread.join()
        self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Viewer(Player):
    """A viewer shows a batch in the browser while you step it."""

    def __init__(
        self,
        batch: Batch,
        *,
        worlds: Sequence[int] | None = None,
        frames: int = 2000,
        host: str = LOOPBACK,
        port: int = PORT,
    ) -> None:
        """The timeline keeps the latest `frames` frames of `worlds`, by default the first 16."""
        kept = (
            range(min(batch.worlds, _DEFAULT_WORLDS_KEPT))
            if worlds is None
            else list(map(int, worlds))
        )
        self._history = History(batch, kept, frames)
        super().__init__(self._history, host, port, live=True)

    def sync(self) -> None:
        """Adds the batch's present state to the timeline."""
        self._history.capture()
