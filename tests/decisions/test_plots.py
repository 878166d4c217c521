"""The displays draw what the model holds, where they are told, with names as plain text."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aecoc_nb import (
    AECOCClassifier,
    AECOCClassifierCV,
    AnnealedLinearClassifier,
    AnnealedPrototypeClassifier,
    ECOCClassifier,
    KernelAECOCClassifier,
)
from aecoc_nb.plots import (
    CodeMatrixDisplay,
    ConvergenceDisplay,
    CoolingPathDisplay,
    LoadingsDisplay,
    ProjectionDisplay,
)

X, y = load_iris(return_X_y=True, as_frame=True)
pytestmark = pytest.mark.filterwarnings("error:.*feature names")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def texts(artists):
    return [artist.get_text() for artist in artists]


PROJECTORS = {
    "AECOC": AECOCClassifier(2),
    "one component": AECOCClassifier(1),
    "kernel": KernelAECOCClassifier(2, random_state=0),
    "prototypes": AnnealedPrototypeClassifier(n_components=2, random_state=0),
    "LDA": LinearDiscriminantAnalysis(),
    "pipeline": make_pipeline(StandardScaler(), AECOCClassifier(2)).set_output(transform="pandas"),
    "neighbours after AECOC": make_pipeline(AECOCClassifier(2), KNeighborsClassifier()),
    "search": GridSearchCV(AECOCClassifier(2), {"alpha": [0.1, 1]}, cv=2),
}


@pytest.mark.parametrize("model", PROJECTORS.values(), ids=PROJECTORS)
def test_the_region_under_a_row_is_its_prediction(model):
    display = ProjectionDisplay.from_estimator(model.fit(X, y), X, y)
    low, high = display.limits.T
    cell = np.rint((display.projection - low) / (high - low) * 299).astype(int)
    under = display.regions[cell[:, 1] if cell.shape[1] == 2 else 0, cell[:, 0]]
    assert np.mean(under == model.predict(X)) > 0.97  # boundaries are pixels, or a vote
    assert_allclose(display.scatters_[1].get_offsets()[:, 0], display.projection[y == 1, 0])
    display.figure_.canvas.draw()


def test_classes_keep_their_regions_when_the_model_has_more_components():
    rows, labels = load_digits(return_X_y=True)
    lda = LinearDiscriminantAnalysis().fit(rows, labels)
    display = ProjectionDisplay.from_estimator(lda, rows, labels, grid_resolution=60)
    assert set(display.regions.ravel()) == set(labels)


def test_a_sampler_in_a_pipeline_is_skipped():
    pipelines = pytest.importorskip("imblearn.pipeline")
    sampler = pytest.importorskip("imblearn.over_sampling").SMOTE(random_state=0)
    model = pipelines.make_pipeline(StandardScaler(), sampler, AECOCClassifier(2))
    display = ProjectionDisplay.from_estimator(model.fit(X[30:], y[30:]), X, y, grid_resolution=20)
    assert_allclose(display.projection, model[-1].transform(model[0].transform(X)))
    assert set(texts(LoadingsDisplay.from_estimator(model).ax_.get_yticklabels())) == set(X)


def names_shown(ax, d):
    return set(texts(ax.get_legend().get_texts() if d == 2 else ax.get_yticklabels()))


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("labels", [None, y.where(y.index % 2 == 0)], ids=["none", "half"])
def test_unlabelled_rows(d, labels):
    model = AECOCClassifier(d).fit(X, y)
    display = ProjectionDisplay.from_estimator(model, X, labels, grid_resolution=20)
    unlabelled = model.transform(X if labels is None else X[1::2])
    assert_allclose(display.unlabelled_.get_offsets()[:, :d], unlabelled)
    assert names_shown(display.ax_, d) == {"0", "1", "2", "(no label)"}
    assert len(np.unique(display.surface_.get_array().reshape(-1, 3), axis=0)) == 3
    display.figure_.canvas.draw()


@pytest.mark.parametrize("d", [1, 2])
def test_new_rows_overlay_an_existing_plot(d):
    model = AECOCClassifier(d).fit(X, y)
    ax = ProjectionDisplay.from_estimator(model, X, y, grid_resolution=20).ax_
    before = ax.get_xlim()
    for row in (X[:1], X[:1] * 5):
        added = ProjectionDisplay.from_estimator(model, row, ax=ax)
    low, high = ax.get_xlim()
    assert low <= before[0] < before[1] <= high
    assert low < added.unlabelled_.get_offsets()[0, 0] < high
    assert len(ax.images) == 1
    assert names_shown(ax, d) == {"0", "1", "2", "(no label)"}


def test_a_plain_transformer_has_no_regions():
    pca = PCA(3).fit(X)
    display = ProjectionDisplay.from_estimator(pca, X, y, legend=False, s=3)
    assert_allclose(display.projection, pca.transform(X)[:, :2])
    assert (display.surface_, display.ax_.get_legend()) == (None, None)


def test_sparse_rows_and_a_subset_of_the_classes():
    rows = csr_array(X.to_numpy())
    model = make_pipeline(TruncatedSVD(3), AECOCClassifier(2)).fit(rows, y)
    display = ProjectionDisplay.from_estimator(model, rows[:100], y[:100], grid_resolution=40)
    assert (len(display.scatters_), display.regions.shape) == (2, (40, 40))


def test_26_classes_each_have_their_own_style_and_name():
    rows, labels = make_blobs(260, 3, centers=26, random_state=0)
    model = AECOCClassifier(2).fit(rows, labels)
    display = ProjectionDisplay.from_estimator(model, rows, labels, regions=False)
    styles = {
        (*s.get_facecolor()[0], s.get_paths()[0].vertices.tobytes()) for s in display.scatters_
    }
    assert len(styles) == 26
    assert texts(display.ax_.texts) == [str(k) for k in range(26)]


def test_names_stay_text():
    names = [r"$\oops$", "=1+1", "_other"]
    table, labels = X.set_axis([*names, "$x$"], axis=1), np.array(names)[y]
    model = AECOCClassifier(2).fit(table, labels)
    strips = ProjectionDisplay.from_estimator(AECOCClassifier(1).fit(table, labels), table, labels)
    for drawn in [
        ProjectionDisplay.from_estimator(model, table, labels).ax_.get_legend().get_texts(),
        strips.ax_.get_yticklabels(),
        LoadingsDisplay.from_estimator(model).ax_.get_yticklabels(),
        CodeMatrixDisplay.from_estimator(model).ax_.get_yticklabels(),
    ]:
        assert set(names) <= set(texts(drawn))
        drawn[0].figure.canvas.draw()  # typesetting \oops would raise


def test_loadings_are_named_through_a_pipeline():
    model = make_pipeline(StandardScaler(), SelectKBest(k=3), AECOCClassifier(2)).fit(X, y)
    display = LoadingsDisplay.from_estimator(model, max_features=2)
    loadings = dict(zip(X.columns[model[1].get_support()], model[-1].components_.T, strict=True))
    largest = sorted(loadings, key=lambda name: -np.linalg.norm(loadings[name]))[:2]
    assert texts(display.ax_.get_yticklabels()) == largest
    assert_allclose(display.im_.get_array(), [loadings[name] for name in largest])


@pytest.mark.parametrize("model", [AECOCClassifierCV(), KernelAECOCClassifier(), ECOCClassifier()])
def test_code_matrix(model):
    display = CodeMatrixDisplay.from_estimator(model.fit(X, y))
    assert_array_equal(display.im_.get_array(), model.code_book_)


def test_convergence_curves_share_given_axes():
    _, ax = plt.subplots()
    ax.axhline(0)  # it has no label, so it stays out of the legend
    for d, name in [(1, "_one"), (2, "$2$")]:
        model = AECOCClassifier(d).fit(X, y)
        display = ConvergenceDisplay.from_estimator(model, name=name, ax=ax, c="red")
        assert_allclose(display.line_.get_ydata(), model.objective_path_)
    assert texts(ax.get_legend().get_texts()) == ["_one", "$2$"]
    assert len(plt.get_fignums()) == 1


@pytest.mark.parametrize(
    "model",
    [
        AnnealedLinearClassifier(),
        AnnealedLinearClassifier(temperature=1.0),
        AnnealedPrototypeClassifier(random_state=0),
    ],
)
def test_cooling_path(model):
    display = CoolingPathDisplay.from_estimator(make_pipeline(StandardScaler(), model).fit(X, y))
    assert {"entropy", "free_energy"} <= set(display.lines_)
    for key, line in display.lines_.items():
        assert_allclose(line.get_data(), [model.path_["temperature"], model.path_[key]])
    assert display.ax_.xaxis_inverted()
    display.figure_.canvas.draw()


def test_refusals_name_the_cause_and_open_no_figure():
    model = AECOCClassifier(2).fit(X, y)
    with pytest.raises(NotFittedError):
        CodeMatrixDisplay.from_estimator(AECOCClassifier())
    with pytest.raises(ValueError, match="LogisticRegression has no transform"):
        ProjectionDisplay.from_estimator(LogisticRegression(max_iter=500).fit(X, y), X, y)
    with pytest.raises(ValueError, match="150 rows and y has 10"):
        ProjectionDisplay.from_estimator(model, X, y[:10])
    with pytest.raises(ValueError, match="2 names for 4 features"):
        LoadingsDisplay.from_estimator(model, feature_names=["a", "b"])
    assert plt.get_fignums() == []
