/**
 * From raw columns to a model's inputs. A {@link dev.millrace.features.FeaturePlan} is fitted on training rows, and gives
 * {@link dev.millrace.features.Features}, which encode batches for training and single rows for serving by the same code.
 */
@NullMarked
package dev.millrace.features;

import org.jspecify.annotations.NullMarked;
