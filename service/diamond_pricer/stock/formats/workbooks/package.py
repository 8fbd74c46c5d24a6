"""An xlsx file is a zip archive of XML parts, which name each other in lists of relationships."""

import posixpath
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from diamond_pricer.stock.formats.markup import root_of


class Link(NamedTuple):
    id: str
    # The last word of the relationship's type, such as `worksheet`.
    kind: str
    part: str


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        # Names of parts are the same in any case.
        self._names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}

    def root(self, part: str) -> Element:
        with self.archive.open(part) as file:
            return root_of(file)

    def links_part(self, part: str) -> str | None:
        folder, name = posixpath.split(part.replace("\\", "/"))
        return self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())

    def links(self, part: str) -> list[Link]:
        """The parts that this one refers to. The part with no name is the package itself."""
        listing, links = self.links_part(part), []
        for link in self.root(listing) if listing else ():
            folder = posixpath.dirname(part.replace("\\", "/"))
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))
            if name := self._names.get(target.lstrip("/").lower()):
                links.append(Link(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], name))
        return links

    def linked(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self.links(part) if link.kind == kind]

    def main_part(self) -> str | None:
        return next(iter(self.linked("", "officeDocument")), None)
