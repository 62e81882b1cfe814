"""Tell what a map shows from the whole words of its name."""

import re
import unicodedata

# Regular expressions for whole words, in lower case and without accents.
_WORDS = {
    "geology": r"geolog\w*|geol|lith?olog\w*|lith?o|(bed)?rocks?|地質|地质|岩性",
    "river": r"rivers?|streams?|drainages?|channels?|waterways?|watercourses?|rios?|河流|河川|水系",
    "road": r"roads?|roadways?|highways?|streets?|道路|公路",
    "soil": r"soils?|regolith|clay|sand|silt|suelos?|suol[oi]|solos?|boden|土壤",
    "fault": r"faults?|thrusts?|lineaments?|fallas?|faglie|failles?|斷層|断层",
    "rain": r"rain|rainfall|precip\w*|雨量",
    "shaking": r"pga|pgv|shakemap",
    "terrain": r"slope|aspect|curvature|twi|wetness|tpi|tri|roughness|relief|坡度|坡向",
    "rock type": r"granite|gneiss|schist|shale|slate|basalt|andesite|(lime|sand|mud|silt)stone|alluvium|flysch",
    "distance": r"dist|distances?|distancia|proximity|距離|距离|距",
}
# Names are often run together, as in "disttoroads". Only these may be joined to a word, so "broadleaf" is no road.
_JOINED = (
    "dist|distance|proximity|euclidean|to|from|main|major|minor|all|osm|active|confirmed|annual|mean|network|net|"
    "map|lines?|units?|types?|class|classes|codes?|depth|thickness"
)
_IDEOGRAPH = "[\u3400-\u9fff]"


def words_of(name: str) -> list[str]:
    """Split a name into words, at anything but a letter and where a capital starts one.

    Parameters
    ----------
    name : str
        Such as a map's, a file's or a field's.

    Returns
    -------
    list of str
        In lower case and without accents. A run of Chinese characters is one word.

    Examples
    --------
    >>> words_of("OSMRoadDistance_30m"), words_of("Géologie")
    (['osm', 'road', 'distance', 'm'], ['geologie'])
    """
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    spaced = re.sub(f"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{{2}})|({_IDEOGRAPH}+)", r" \1 ", bare)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def subjects_of(name: str) -> set[str]:
    """Find the ordinary subjects of maps that a name speaks of.

    Parameters
    ----------
    name : str
        Such as a map's, a file's or a field's.

    Returns
    -------
    set of str
        Any of "geology", "river", "road", "soil", "fault", "rain", "shaking", "terrain" and "rock type"; and
        "distance", if it says that it is one.

    Examples
    --------
    >>> sorted(subjects_of("disttoroads")), subjects_of("upstream_area")
    (['distance', 'road'], set())
    """
    subjects = set()
    for word in words_of(name):
        # Chinese has no spaces, so there a word may stand anywhere.
        joined = ".*" if re.match(_IDEOGRAPH, word) else f"({_JOINED}){{0,3}}"
        found = {subject for subject, own in _WORDS.items() if re.fullmatch(f"{joined}({own}){joined}", word)}
        is_joined_to_distance = found and re.search(r"^(dist|proximity)|(dist|distance|proximity)$", word)
        subjects |= found | ({"distance"} if is_joined_to_distance else set())
    return subjects
