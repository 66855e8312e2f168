"""Reads a web page: its schema.org procedures, or else the steps of its main content."""

import re

from fairseq_procsumm.documents.blocks import Found
from fairseq_procsumm.documents.html_blocks import Element, outline, parse_html, text_of
from fairseq_procsumm.documents.schema_org import declared_procedures
from fairseq_procsumm.documents.steps import find_procedures
from fairseq_procsumm.text import one_line

_FURNITURE_TAGS = frozenset({"nav", "aside", "footer"})
_FURNITURE_ROLES = frozenset({"navigation", "complementary", "contentinfo", "banner", "search"})
_FURNITURE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|main|post|page|user|recipe|wprm-recipe)[-_])?"
    r"(?:nav|navbar|menu|breadcrumbs?|toc|sidebar|footer|comments?|commentlist|reviews?|related|"
    r"pagination|references|footnotes|ingredients?|carousel)"
    r"(?:[-_](?:list|area|section|container|wrapper))?(?:\s|$)",
    re.IGNORECASE,
)


def read_html(source: str) -> list[Found]:
    root = parse_html(source)
    if root is None:
        return []
    if declared := declared_procedures(root):
        return list(map(Found, declared))
    titles = (one_line(text_of(each)) for tag in ("h1", "title") for each in root.iter(tag))
    title = next(filter(None, titles), None)
    main = next(iter(root.xpath('//main | //*[@role="main"]')), root)
    for element in list(filter(_is_furniture, main.iterdescendants())):
        element.clear(keep_tail=True)
    return find_procedures(list(outline(main)), title, with_bullets=False)


def _is_furniture(element: Element) -> bool:
    if element.tag in _FURNITURE_TAGS or element.get("role") in _FURNITURE_ROLES:
        return True
    is_box = element.tag in ("div", "section", "ol", "ul")
    names = f"{element.get('class', '')} {element.get('id', '')}"
    is_named = is_box and _FURNITURE_NAME.search(names) is not None
    return is_named and element.find(".//h1") is None and not element.xpath("ancestor::li")
