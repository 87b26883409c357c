import numpy as np
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.datasets import load_gbsg2, load_lung, load_rossi
from lifelines.utils import concordance_index

from cellgraph.stats import concordance, fit_cox, kaplan_meier


@pytest.fixture(
    params=[(load_rossi, "week", "arrest"), (load_lung, "time", "status"), (load_gbsg2, "time", "cens")],
    ids=["rossi", "lung", "gbsg2"],
)
def cohort(request):
    """Each has tied times."""
    load, time, event = request.param
    return load().select_dtypes("number").dropna().rename(columns={time: "time", event: "event"})


@pytest.mark.parametrize("penalty", [0, 0.1])
def test_cox_equals_lifelines(cohort, penalty):
    x = cohort.drop(columns=["time", "event"])
    x = (x - x.mean()) / x.std()
    peer = CoxPHFitter(penalizer=penalty).fit(
        x.join(cohort[["time", "event"]]), "time", "event", fit_options={"r_precision": 1e-14}
    )
    fit = fit_cox(x, cohort["time"], cohort["event"], penalty=penalty * len(x))
    assert fit.coefficients == pytest.approx(peer.params_.to_numpy(), abs=1e-4)
    assert fit.standard_errors == pytest.approx(peer.standard_errors_.to_numpy(), rel=1e-4)


def test_concordance_equals_lifelines_with_tied_risks(cohort):
    ours = concordance(cohort["age"], cohort["time"], cohort["event"])
    assert ours == pytest.approx(concordance_index(cohort["time"], -cohort["age"], cohort["event"]))


def test_kaplan_meier_and_its_band_equal_lifelines(cohort):
    curve = kaplan_meier(cohort["time"], cohort["event"])
    peer = KaplanMeierFitter().fit(cohort["time"], cohort["event"])
    expected = peer.survival_function_.join(peer.confidence_interval_).loc[curve["time"]]
    np.testing.assert_allclose(curve[["survival", "low", "high"]], expected, atol=1e-9)
