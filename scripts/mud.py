"""Plays the MUD in two browsers. Usage: mud.py SAVEKEEP [SCREENSHOT_FOLDER]"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile

from chromium import DOWN, ENTER, LEFT, UP, Browser, serve

SAVEKEEP, *SCREENSHOTS = sys.argv[1:]
MARKUP = "<img src=x onerror=a()>"


@contextlib.contextmanager
def server(store, port=0):
    """Yields the page's URL and port, and ends with a kill."""
    command = [SAVEKEEP, "--store", store, "serve", "--listen", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={}) as process:
        try:
            yield re.search(r"(http://127\.0\.0\.1:(\d+)/)", process.stdout.readline()).groups()
        finally:
            process.kill()


def join(browser, url, name):
    page = browser.open(url)
    page.run("document.querySelector('#name').value = ''")
    page.type("#name", name + ENTER)
    return page


def shows(page, selector, *texts):
    """Waits until the elements that match hold exactly these texts."""
    found = "[...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
    page.wait(f"JSON.stringify({found}) == JSON.stringify(arguments[1])", selector, texts)


def in_room(page, room, *names):
    shows(page, f".room[data-room='{room}'] .player", *names)


def screenshot(page, name):
    for folder in SCREENSHOTS:
        page.wait("document.getAnimations().length == 0")
        page.screenshot(os.path.join(folder, name))


def meet_and_move(ada, bram):
    shows(ada, "#here li", "Ada", "Bram")
    shows(bram, "#here li", "Bram", "Ada")
    shows(ada, "#room", "Town Square")

    ada.type("#north", UP)
    in_room(bram, 1, "Ada")
    shows(ada, "#room", "North Gate")
    shows(bram, "#here li", "Bram")

    bram.click("#east")
    in_room(ada, 5, "Bram")
    ada.click(".room[data-room='2']")
    in_room(bram, 2, "Ada")
    ada.type("body", DOWN)
    shows(bram, "#here li", "Bram", "Ada")


def other_sites_are_kept_out(browser, port):
    with tempfile.TemporaryDirectory() as empty, serve(empty) as elsewhere:
        page = browser.open(elsewhere)
        outcome = page.run(
            """const socket = new WebSocket(arguments[0]);
            return new Promise((done) => (socket.onopen = socket.onerror = (e) => done(e.type)));""",
            f"ws://127.0.0.1:{port}/api/mud_ws?name=Spy",
        )
        page.close()
    assert outcome == "error", outcome
    assert any("403" in error for error in browser.errors())


def main(store, first, second):
    with server(store) as (url, port):
        ada = join(first, url, "Ada")
        shows(ada, "#here li", "Ada")
        bram = join(second, url, "Bram")
        meet_and_move(ada, bram)

        # Another tab is another player.
        cleo = join(second, url, "Cleo")
        shows(cleo, "#room", "Town Square")
        cleo.type("body", DOWN + LEFT)
        in_room(ada, 6, "Cleo")
        screenshot(ada, "mud.png")

        stranger = join(second, url, "...")
        shows(stranger, "#refusal", "A name needs a letter or a digit.")
        screenshot(stranger, "mud-join.png")
        stranger.close()
        stranger = join(second, url, MARKUP)
        in_room(ada, 4, MARKUP)
        shows(ada, "main img")
        stranger.close()
        in_room(ada, 4)

        ada.reload()
        in_room(ada, 5, "Ada", "Bram")
        assert first.errors() == second.errors() == []
        other_sites_are_kept_out(second, port)

    shows(ada, "#status", "Reconnecting…")
    cleo.close()
    with server(store, port):
        shows(ada, "#status", "2 players online")
        in_room(bram, 5, "Bram", "Ada")
        in_room(ada, 6)
        bram.type("body", LEFT)
        in_room(ada, 4, "Bram")


with tempfile.TemporaryDirectory() as folder, Browser(1200, 860) as one, Browser() as two:
    main(folder, one, two)
print("mud: two players saw each other move, before and after a kill")
