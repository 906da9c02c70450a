"""What other people call our columns. Names are compared by their `stem`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from worksheet.patterns import regex
from worksheet.runs.units import without_unit

# What tools put round a name: `feedback.correct`, `annotation_correct_score`, `correct/value`.
_WRAPPING = regex(
    r"^((metadata|meta|inputs?|vars|data|doc|item|sample|app|feedback|scores?|metrics|results?|eval|"
    r"evaluation|stats|usage|timing)\.)+|^annotation_|/value$"
)

# As in `Resolved (Y/N)`. Under `Pass/Fail (0/1)`, 0 may be the pass.
_LEGEND = regex(r"_?\((y/n|yes/no|1/0|(?<!fail_\()0/1|t/f|true/false|p/f|pass/fail)\)$")


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Tasks, from the surest name to the least sure. A row id may be no more than a row's number.
TASK_IDS = _words(
    "task taskid questionid qid problemid instanceid exampleid sampleid caseid testcaseid testid itemid "
    "docid queryid ticketid ticket ticketno ticketnumber taskname testname casename testcase scenario case"
)
QUESTIONS = ("question", "problem")
PROMPTS = ("query", "prompt", "input")
ROW_IDS = ("id", "uid", "customid")

VERDICTS = _words("passed pass correct iscorrect resolved solved ispassed ispass isresolved passfail verdict")
# These may mean only that the call returned.
EITHER_WAY = ("result", "outcome")  # nor do these say whether 1 is the good end
MAYBE_VERDICTS = (*_words("success successful succeeded issuccess ok"), *EITHER_WAY)
SCORES = _words("score reward accuracy acc exactmatch em match ismatch correctness")

MODELS = _words("model modelname modelid llm modelversion")
SYSTEMS = _words(
    "system systemname systemid variant arm vendor supplier provider agent agentname method approach "
    "strategy pipeline config configuration experiment experimentname promptversion promptname"
)
ATTEMPTS = _words(
    "attempt attemptnumber attemptindex attemptidx trial trialnumber trialindex trialidx repetition "
    "repetitionnumber rep rollout rolloutindex rolloutidx sampleindex"
)
# These number the attempts only where each task has each value.
MAYBE_ATTEMPTS = _words(
    "epoch seed run runnumber runindex runidx sample sampleidx try replicate trialid attemptid rolloutid "
    "candidate candidateid candidateindex completionid completionindex generationindex"
)
# These number the attempts where, too, they have far fewer values than there are tasks.
NUMBERINGS = _words("sampleid index idx")
# Several values of these on one task are several verdicts on one answer.
JUDGEMENTS = _words(
    "metric metricname criterion check scorer evaluator grader judge judgemodel rater annotator reviewer"
)
CALLS = _words("call callid callindex callnumber step stepid stepindex turn turnid span spanid")
WEIGHTS = _words("count n weight freq frequency occurrences taskcount ntasks numtasks sampleweight")
TOTALS = _words("total ntotal outof testsrun totaltests teststotal")

COSTS = _words("cost totalcost costtotal spend charge responsecost estimatedcost apicost llmcost")
DURATIONS = _words(
    "latency duration time elapsed elapsedtime runtime walltime totaltime responsetime executiontime "
    "timetaken totalduration totallatency requestduration"
)

_SYSTEM = regex(
    r"(^|[\W_])(gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|sonnet|opus|haiku|baseline)",
    re.IGNORECASE,
)
_DATE_SUFFIX = regex(r"[-@](\d{4}-?\d\d-?\d\d|\d{4})$")
_PEOPLE = regex(r"(^|[._])(human|manual|expert|annotator|sme|people)|(human|manual|expert)$")
_FAILURE = regex(
    r"(^|[._])(not_|fail|error|wrong|incorrect|invalid|unsafe|unresolved|unsolved|unsuccessful|toxic|harmful|"
    r"hallucinat|refus|reject|escalat|handed|timed?_?out|crash|violat|flagged|(exit|return)_?(code|status))"
)
_NO_FAILURE = regex(
    r"(^|[._])(no|non|not|without)_(?!correct|pass|ok|success|resolved|solved)|_free$|pass.?fail"
)
# `cost_per_1k` is more often the price of a thousand tokens than of a thousand tasks.
_PER_THOUSAND = regex(r"(per_|/)(1k|1,?000|thousand)\)?$")

_TOKENS = {
    "input_tokens": _words(
        "inputtokens prompttokens prompttokencount inputtokencount tokensin tokensinput tokensprompt "
        "intokens totalinputtokens totalprompttokens ninputtokens numinputtokens promptevalcount"
    ),
    "output_tokens": _words(
        "outputtokens completiontokens candidatestokencount completiontokencount outputtokencount "
        "tokensout tokensoutput tokenscompletion outtokens totaloutputtokens totalcompletiontokens "
        "noutputtokens numoutputtokens responsetokens generatedtokens evalcount"
    ),
    "cached_tokens": _words(
        "cachedtokens cachedcontenttokencount promptcachehittokens cachedinputtokens inputcachedtokens "
        "promptcachedtokens cachedprompttokens tokenscached cachereadinputtokens cachereadinputtokencount "
        "cachereadtokens cacheread inputtokenscacheread"
    ),
    "cache_write_tokens": _words(
        "cachewritetokens cachecreationinputtokens cachewriteinputtokens cachewriteinputtokencount "
        "cachecreationtokens cachecreation cachewrite inputtokenscachewrite promptcachecreationtokens"
    ),
    "reasoning_tokens": _words(
        "reasoningtokens thinkingtokens thoughtstokencount thoughttokens thoughtstokens tokensreasoning "
        "completionreasoningtokens reasoningoutputtokens outputtokendetailsreasoning"
    ),
    "total_tokens": _words("totaltokens totaltokencount tokenstotal"),
}
_TOKEN_KIND = {name: kind for kind, names in _TOKENS.items() for name in names}
_HARM = regex(r"hallucinat|toxic|bias|harmful|unsafe|refus|leak|error|violat|jailbr|inject|pii")
_OTHER_WORKER = regex(r"judge|grader|grading|evaluator|scorer")

_MEANINGS = {
    "task": (*TASK_IDS, *QUESTIONS, *PROMPTS, *ROW_IDS),
    "passed": (*VERDICTS, *MAYBE_VERDICTS, *SCORES),
    "model": MODELS,
    "system": SYSTEMS,
    "attempt": ATTEMPTS,
}
_MEANING = {name: ours for ours, names in _MEANINGS.items() for name in names}


def letters(name: str) -> str:
    """A name's letters and digits alone."""
    return re.sub(r"[\W_]+", "", name)


def without_legend(name: str) -> str:
    """The name without a legend such as `(Y/N)`."""
    return _LEGEND.sub("", name)


@lru_cache(4096)
def stem(name: str) -> str:
    """`feedback.is_correct` and `Is correct?` both have the stem `iscorrect`."""
    if name.startswith("annotation_"):
        name = re.sub(r"_(score|label)$", "", name)
    return letters(_WRAPPING.sub("", without_legend(name)))


def is_of_a_judge(name: str) -> bool:
    """Whether the name of a column, a span or a model speaks of the evaluation's own grading."""
    return bool(_OTHER_WORKER.search(name.lower()))


def measures_harm(name: str) -> bool:
    """Whether this is the name of a score on which 1 is, or may be, the bad end."""
    return bool(_HARM.search(name.lower()))


def token_kind(name: str) -> str | None:
    """Which count of the system's tokens a column holds, however deeply a provider nests it."""
    if is_of_a_judge(name):
        return None
    parts = without_unit(name, "tokens").split(".")
    for ending in (parts[-1:], parts[-2:]):
        if kind := _TOKEN_KIND.get(letters("".join(ending))):
            return kind
    return None


def is_cost(name: str) -> bool:
    """Whether this is a usual name for a row's whole cost, in any currency or unit."""
    if _PER_THOUSAND.search(name):
        return False
    return stem(name) == "usd" or stem(without_unit(name, "cost")) in COSTS


def is_duration(name: str) -> bool:
    """Whether this is a usual name for a row's duration. Without a unit it could be in any."""
    bare = without_unit(name, "seconds")
    return bare != name and stem(bare) in DURATIONS


def are_systems(names: Iterable[str]) -> bool:
    """Whether at least half of these are named after well-known models, or are a baseline."""
    distinct = set(names)
    return 2 * sum(bool(_SYSTEM.search(name)) for name in distinct) >= len(distinct)


def undated(model: str) -> str:
    """A model's name without the date of its snapshot."""
    return _DATE_SUFFIX.sub("", model)


def says_failure(name: str) -> bool:
    """Whether a yes in this column is bad news, as under `failed` or `hallucinated`."""
    return bool(_FAILURE.search(name)) and not _NO_FAILURE.search(name)


def is_by_people(name: str) -> bool:
    """Whether the name says that a person filled the column in."""
    return bool(_PEOPLE.search(name))


@lru_cache(4096)
def meaning(name: str) -> str | None:
    """The column of ours that a name usually stands for, if any."""
    if is_cost(name):
        return "cost"
    if is_duration(name):
        return "seconds"
    return _MEANING.get(stem(name)) or token_kind(name)
