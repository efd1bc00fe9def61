/** A loader's batches as XGBoost matrices. Start at {@link dev.millrace.xgboost.Matrices}. */
@NullMarked
package dev.millrace.xgboost;

import org.jspecify.annotations.NullMarked;
