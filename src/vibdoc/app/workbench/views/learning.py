"""What the plant has learnt, and a machine's like cases."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from vibdoc.app.workbench.bench import Bench
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.pages import fragment, page
from vibdoc.reports.like_cases import like_chart

router = APIRouter()


@router.get("/learning")
def learning_page(bench: Bench) -> HTMLResponse:
    return page(bench, "learning.html", learnt=bench.plant.learnt())


@router.post("/learning")
def learn(bench: Bench) -> dict[str, Any]:
    def work(progress: Progress) -> str:
        bench.plant.learn(progress)
        return "/learning"

    return bench.change("Learning", work)


@router.post("/learning/undo")
def unlearn(bench: Bench) -> dict[str, Any]:
    def work(_: Progress) -> str:
        bench.plant.unlearn()
        return "/learning"

    return bench.change("Taking the model back", work)


@router.get("/machine/like")
def like_cases(bench: Bench, name: str) -> dict[str, Any]:
    """The list, and the nearest case's spectrum behind this machine's."""
    cases = bench.plant.like_cases(bench.asset(name).name)
    charts = [chart.to_json()] if (chart := like_chart(cases)) else []
    return {"html": fragment("like_cases.html", cases=cases), "cards": {}, "charts": charts}
