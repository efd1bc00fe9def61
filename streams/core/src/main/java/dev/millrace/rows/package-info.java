/**
 * The data that travels. {@link dev.millrace.rows.Rows} is an immutable table on primitive storage: a
 * {@link dev.millrace.rows.Schema}, a {@link dev.millrace.rows.Column} for each name in it, and the
 * {@link dev.millrace.rows.Origin} of each row. A {@link dev.millrace.rows.internal.collate.Collator} makes one from Java values without
 * changing any of them.
 */
@NullMarked
package dev.millrace.rows;

import org.jspecify.annotations.NullMarked;
