"""The pages of matches and tunes."""

from dataclasses import replace

from oddsmith.engines.match import Match
from oddsmith.engines.tournament import Tournament
from oddsmith.report import matches, text, tournaments, tunes
from oddsmith.report.numbers import plain, roughly, with_interval
from oddsmith.report.pages.parts import Page, Section
from oddsmith.report.plots.drawing import pictures
from oddsmith.tuning.engines import EngineTune
from oddsmith.tuning.models import Tuning


def match_page(match: Match) -> Page:
    standing, sprt = match.standing, match.standing.sprt
    (lost, drawn, won), rating = standing.games, standing.rating
    subject = f"{' vs '.join(match.names)}: {sum(standing.games):,} games, seed {match.seed}"
    caveats = ["The match was interrupted."] * match.interrupted + standing.caveats
    if not any(standing.games):
        return Page(subject, "No pair was finished", "", [], caveats, "inconclusive")
    elo = f"{rating.elo:+.2f} ± {rating.elo_error95:.2f}"
    figures = {
        "Elo": elo,
        "normalized Elo": f"{rating.nelo:+.2f} ± {rating.nelo_error95:.2f}",
        "LOS": f"{100 * rating.los:.2f} %",
        "games": f"{won:,} won, {drawn:,} drawn, {lost:,} lost",
    }
    if gain := standing.pairing_gain:
        figures["pairing"] = f"worth {gain:.2f} times the games"
    answer, detail = f"Elo {elo}", f"That is for {match.names[0]}, with a 95 % interval."
    if sprt:
        figures["LLR"] = "{:.2f}, with bounds of {:.2f} and {:.2f}".format(
            standing.llr, *sprt.bounds
        )
        answer = f"{standing.decision} accepted" if standing.decision else "Undecided"
        detail = (
            f"H0 is that {match.names[0]} leads by {sprt.elo0:g} {matches.UNITS[sprt.model]}, and "
            f"H1 that it leads by {sprt.elo1:g}, with alpha {sprt.alpha:g} and beta {sprt.beta:g}."
        )
    if standing.is_meaningless:
        answer = "Meaningless"
    status = standing.status if sprt or standing.is_meaningless else None
    remarks = [line for line in matches.closing_lines(match)[bool(sprt) :] if line not in caveats]
    section = Section("", figures, remarks=remarks, pictures=list(pictures(match).values()))
    return Page(subject, answer, detail, [section], caveats, status)


def tournament_page(tournament: Tournament) -> Page:
    places, count = tournament.places(), len(tournament.names)
    subject = f"Tournament of {count} engines: {tournament.games:,} games, seed {tournament.seed}"
    caveats = ["The tournament was interrupted."] * tournament.interrupted + tournament.caveats
    crossed = tournaments.cross_table(tournament, places)
    sections = [Section("Cross table", table=crossed, remarks=[tournaments.ABOUT_CROSS_TABLE])]
    if not places:
        return Page(subject, "No ratings yet", "", sections, caveats, "inconclusive")
    best, drawn = places[0], [*pictures(tournament).values()]
    sections.insert(0, Section("Ratings", table=tournaments.rating_table(places), pictures=drawn))
    answer = f"{best.name} leads, with Elo {best.elo:+.1f} ± {best.elo_error95:.1f}"
    return Page(subject, answer, tournaments.ABOUT_RATINGS, sections, caveats)


def engine_tune_page(tune: EngineTune, confirmation: Match | None) -> Page:
    plan, done = tune.plan, len(tune.path) - 1
    rows = [
        (each.name, *map(_short, (each.value(theta), theta, each.start, each.low, each.high)))
        for each, theta in zip(plan.parameters, tune.path[-1], strict=True)
    ]
    header = "parameter", "value", "theta", "start", "low", "high"
    page = Page(
        subject=f"Engine tune: {done:,} of {plan.updates:,} updates of {plan.pairs_per_update} "
        f"pairs, seed {tune.seed}",
        answer=_values(tune.parameters),
        detail="Only a match against the starting values can show that these are stronger.",
        sections=[Section(table=[header, *rows], pictures=list(pictures(tune).values()))],
        caveats=["The tune was interrupted."] * tune.interrupted + tune.notes,
    )
    if not confirmation:
        return page
    match = match_page(confirmation)
    return replace(
        page,
        detail=f"Against the starting values: {match.answer}. {match.detail}",
        sections=[*page.sections, *(replace(each, title=match.subject) for each in match.sections)],
        caveats=[*page.caveats, *match.caveats],
        status=match.status,
    )


def tuning_page(tuning: Tuning) -> Page:
    rows = [
        (name, *map(_short, (value, *tuning.limits[name])))
        for name, value in tuning.parameters.items()
    ]
    drawn, estimate = pictures(tuning), tuning.estimate
    figures = text.figures(estimate, 0.95)
    if change := tuning.improvement:
        figures["change"] = "{}  ({} to {})".format(*with_interval(change.mean, change.interval()))
    search = Section(
        table=[("parameter", "value", "start", "low", "high"), *rows],
        pictures=[drawn.pop("parameters")] if "parameters" in drawn else [],
    )
    title = f"At these values, from {estimate.trials:,} fresh trials"
    return Page(
        subject=f"Tuned in {roughly(tuning.trials)} trials, seed {tuning.seed}",
        answer=_values(tuning.parameters),
        detail=tunes.headline(tuning),
        sections=[search, Section(title, figures, pictures=list(drawn.values())[:2])],
        caveats=[estimate.caveat] if estimate.caveat else [],
        status=tunes.status_of(tuning),
        recipe=tuning.recipe,
    )


def _short(value: float) -> str:
    return plain(value, 7)


def _values(parameters: dict[str, float]) -> str:
    if len(parameters) > 3:
        return f"{len(parameters):,} parameters tuned"
    return ", ".join(f"{name} = {_short(value)}" for name, value in parameters.items())
