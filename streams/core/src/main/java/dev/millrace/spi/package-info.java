/** The interfaces through which Millrace is extended: a {@link dev.millrace.spi.SplitSource} for a store of rows, a {@link
 * dev.millrace.spi.TableFormat} for files, a {@link dev.millrace.spi.RecordFormat} for a topic's values, a {@link
 * dev.millrace.spi.StatefulStep}, and a {@link dev.millrace.spi.CheckpointStore}. {@code millrace-testkit} has a contract test for each. */
@NullMarked
package dev.millrace.spi;

import org.jspecify.annotations.NullMarked;
