/** What text means as a number, a time or a missing value. Files, topics and features all go by these rules. */
@NullMarked
package dev.millrace.rows.internal.text;

import org.jspecify.annotations.NullMarked;
