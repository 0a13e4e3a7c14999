import base64
import zlib

import pytest

from echo_core.errors import InputError
from echo_core.film import Film
from echo_core.games import MAX_FILM_FRAMES, Shot

FRAME = bytes(range(16)) * 256


def filmed(count, level_every):
    film = Film()
    for actions in range(count + 1):
        film.add(FRAME, actions, actions // level_every)
    return [shot.actions for shot in film.shots()]


def test_a_film_has_the_start_the_approach_to_each_level_and_the_end():
    assert filmed(150, 100) == [*range(25), *range(89, 101), *range(139, 151)]


def test_a_long_film_is_thinned_and_keeps_both_ends():
    kept = filmed(1000, 20)
    assert (len(set(kept)), kept[0], kept[-1]) == (MAX_FILM_FRAMES, 0, 1000)


@pytest.mark.parametrize("frame", [b"", FRAME[1:], FRAME * 500, b"\x10" * 4096], ids=len)
def test_only_a_whole_frame_unpacks(frame):
    assert Shot.of(FRAME, 1, 0).frame() == FRAME
    cut = base64.b64encode(zlib.compress(FRAME)[:-2]).decode()
    for pixels in (Shot.of(frame, 1, 0).pixels, cut, "é"):
        with pytest.raises(InputError, match="damaged"):
            Shot(actions=1, levels=0, pixels=pixels).frame()
