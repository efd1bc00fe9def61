/**
 * What a batch is made of. {@link dev.millrace.rows.Rows} is an immutable table. You read it by {@link dev.millrace.rows.Column} or by
 * {@link dev.millrace.rows.Row}. Its {@link dev.millrace.rows.Schema} has the types, and each row has an {@link dev.millrace.rows.Origin}.
 */
@NullMarked
package dev.millrace.rows;

import org.jspecify.annotations.NullMarked;
