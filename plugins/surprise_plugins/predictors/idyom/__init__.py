"""A multiple-viewpoint PPM* model, after Pearce's IDyOM."""

from surprise_plugins.predictors.idyom.fitting import fit
from surprise_plugins.predictors.idyom.predictor import Idyom

__all__ = ["Idyom", "fit"]
