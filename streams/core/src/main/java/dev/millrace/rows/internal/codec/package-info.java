/** Rows and schemas as bytes and as JSON. */
@NullMarked
package dev.millrace.rows.internal.codec;

import org.jspecify.annotations.NullMarked;
