"""What a click on a claim shows: its evidence in words, as static/evidence.js lays it out."""

from collections.abc import Iterable, Mapping
from typing import Any

from vibdoc.core.evidence import Claim, Evidence
from vibdoc.core.quantities import Quantity
from vibdoc.detectors.registry import LABELS
from vibdoc.diagnosis.verdict import Conclusion
from vibdoc.reports.filters import sentence_case

Card = dict[str, Any]
_FOR_PROGRAMS = ("support", "remedies", "checksum", "own", "scope", "confusion", "curves", "bearings_hidden")
# A conclusion's claims are these very words, so its card would only say them again.
_SAID_ALREADY = ("maintenance_action", "reason", "next_step", "point", "checked", "not_checked")


def shown(value: Any) -> str:
    """Any stored value of an evidence as text."""
    if isinstance(value, dict) and "unit" in value:
        return str(Quantity(**value))
    if isinstance(value, dict):
        return ", ".join(
            f"{shown(name).replace('_', ' ')}: {text}" for name, each in value.items() if (text := shown(each))
        )
    if isinstance(value, list):
        are_rows = any(isinstance(each, dict) and "unit" not in each for each in value)
        return ("\n" if are_rows else ", ").join(map(shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str) and value in LABELS:
        return LABELS[value].heading.lower()
    return "" if value is None else str(value)


def evidence_card(evidence: Evidence) -> Card:
    hidden = _FOR_PROGRAMS + (_SAID_ALREADY if evidence.kind in ("verdict", "finding") else ())
    rows = {name: shown(value) for name, value in (evidence.values | evidence.parameters).items() if name not in hidden}
    return {
        "title": sentence_case(evidence.method),
        "rows": [(sentence_case(name.replace("_", " ")), text) for name, text in rows.items() if text],
    }


def cards_by_id(cited: Iterable[Evidence]) -> dict[str, list[Card]]:
    """Each evidence's card. A conclusion's is followed by those of what it rests on."""
    behind = {each.id: (each, *(each.support if isinstance(each, Conclusion) else ())) for each in cited}
    return {cited_id: [evidence_card(each) for each in own] for cited_id, own in behind.items()}


def claim_cards(claims: Iterable[Claim], evidence: Mapping[str, Evidence]) -> dict[str, list[Card]]:
    return cards_by_id({cited: evidence[cited] for claim in claims for cited in claim.evidence}.values())
