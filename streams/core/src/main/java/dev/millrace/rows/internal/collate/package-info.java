/** Turns Java values into columns: inferring types, planning and converting. */
@NullMarked
package dev.millrace.rows.internal.collate;

import org.jspecify.annotations.NullMarked;
