"""Transcripts that R recorded from the scripts beside them, which use packages and glm()."""

import pytest

from olslab.verify.compare import verify_text
from tests.verify.test_documents import DOCUMENTS, replace_digits

OUTPUT_COUNTS = {"tidyverse": 46, "generalized": 55, "packages": 47}
OUTPUT_COUNTS |= {"nested": 39, "tidymodels": 35, "selection": 28, "conditions": 11, "general": 29}
OUTPUT_COUNTS |= {"idioms": 31}


def read_transcript(name):
    return (DOCUMENTS / f"{name}.Rout").read_text(encoding="utf-8")


def get_verdicts(text):
    return [output.verdict for output in verify_text(text).outputs]


@pytest.mark.parametrize("name", OUTPUT_COUNTS)
def test_every_output_agrees_until_a_digit_changes(name):
    transcript, count = read_transcript(name), OUTPUT_COUNTS[name]
    verdict = verify_text(transcript)
    assert verdict.headline == f"PASSED: {count} agree, 0 differ, 0 unchecked.", verdict
    assert get_verdicts(replace_digits(transcript, verdict.outputs, 0.7)) == ["differs"] * count


TIBBLE = """> dplyr::summarise(dplyr::group_by(mtcars, am, vs), m = mean(disp), n = dplyr::n())
# A tibble: 4 x 4
# Groups:   am [2]
     am    vs     m
  <dbl> <dbl> <dbl>
1     0     0  358.
2     0     1  175.
# ... with 2 more rows, and 1 more
#   variable: n <int>
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", "agrees"),
        ("4 x 4", "5 x 4", "differs"),
        ("4 x 4", "4 x 5", "differs"),
        ("[2]", "[3]", "differs"),
        ("358.", "357.", "differs"),
        ("358.", "4e+2", "differs"),
        ("2 more", "3 more", "differs"),
        ("1 more", "2 more", "differs"),
        ("vs     m", "vs     k", "unchecked"),
        ("Groups:   am", "Groups:   vs", "unchecked"),
    ],
)
def test_tibble_in_an_earlier_layout(old, new, expected):
    assert get_verdicts(TIBBLE.replace(old, new)) == [expected]


EARLIER_GLM_OUTPUT = """> fit <- glm(am ~ wt, binomial, mtcars)
> summary(fit)

Call:
glm(formula = am ~ wt, family = binomial, data = mtcars)

Deviance Residuals:
     Min        1Q    Median        3Q       Max
-2.11400  -0.53738  -0.08811   0.26055   2.19931

Coefficients:
            Estimate Std. Error z value Pr(>|z|)
(Intercept)   12.040      4.510   2.670  0.00759 **
wt            -4.024      1.436  -2.801  0.00509 **

(Dispersion parameter for binomial family taken to be 1)

    Null deviance: 43.230  on 31  degrees of freedom
Residual deviance: 19.176  on 30  degrees of freedom
AIC: 23.176

Number of Fisher Scoring iterations: 6

> anova(fit)
Analysis of Deviance Table

Model: binomial, link: logit

Response: am

Terms added sequentially (first to last)

     Df Deviance Resid. Df Resid. Dev
NULL                    31     43.230
wt    1   24.054        30     19.176
"""


def test_glm_output_of_r_before_4_3():
    assert get_verdicts(EARLIER_GLM_OUTPUT) == ["agrees", "agrees"]
    forged = EARLIER_GLM_OUTPUT.replace("0.26055", "0.26056").replace("24.054", "24.055")
    assert get_verdicts(forged) == ["differs", "differs"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("deviance(glm(speed > 15 ~ speed + dist, binomial, cars))", "no valid estimates"),
        ("nrow(dplyr::filter(cars, speed == 2 * !!4 + 1))", "`!!`"),
        ('nrow(dplyr::count(data.frame(g = c("a", "B")), g))', "version of dplyr"),
        ("nrow(cbind(group_by(cars, speed), z = 1))", "grouped table"),
        ("stdres(glm(dist ~ speed, poisson, cars))[[1]]", "lm() only"),
        ("nrow(dplyr::select(cars, !!!names(cars)))", "`!!!`"),
        ("as.integer(knn(cbind(c(1, 3)), cbind(2), gl(2, 1)))", "tie"),
        ("{ set.seed(1); knn(cbind(1:2), cbind(2), gl(2, 1)); sample(2, 1) }", "after knn()"),
        ("lag(1:3)[1]", "inside a verb"),
        ("bptest(glm(dist ~ speed, poisson, cars))$statistic", "glm()"),
        ("nobs(lme4::lmer(extra ~ group + (1 | ID), sleep))", "lmer()"),
    ],
)
def test_uncertain_results_are_unchecked(code, reason):
    (output,) = verify_text(f"> {code}\n[1] 2\n").outputs
    assert output.verdict == "unchecked" and reason in output.reason


def test_data_frame_of_early_dplyr():
    text = (
        "> summarize(group_by(mtcars, am), m = mean(mpg))\n"
        "Source: local data frame [2 x 2]\n\n  am        m\n1  0 17.14737\n2  1 24.39231\n"
    )
    assert get_verdicts(text) == ["agrees"]
    assert get_verdicts(text.replace("24.39", "24.38")) == ["differs"]


GT_PAGE = """<pre class="r"><code>tibble(g = c("a", "b", "a"), x = c(-1, 2000, 4000) / 3) %>%
  group_by(g) %>% gt() %>% fmt_number(x, decimals = 1)</code></pre>
<table class="gt_table"><thead><tr><th>x</th></tr></thead><tbody>
<tr><td>a</td></tr>
<tr><td>&minus;0.3</td></tr>
<tr><td>1,333.3</td></tr>
<tr><td>b</td></tr>
<tr><td>666.7</td></tr>
</tbody></table>"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("", "", "agrees"), ("&minus;", "", "differs"), ("1,333", "1,334", "differs")],
)
def test_gt_table(old, new, expected):
    (output,) = verify_text(GT_PAGE.replace(old, new), suffix=".html").outputs
    assert output.verdict == expected, output


def test_arranging_plots_keeps_the_random_stream():
    code = "> set.seed(7); p <- ggplot(cars) + geom_point()\n> (p | p) / p\n"
    assert get_verdicts(f"{code}> sample(6)\n[1] 2 3 5 4 6 1\n") == ["agrees"]
