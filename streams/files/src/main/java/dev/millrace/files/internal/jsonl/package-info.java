/** JSON Lines. */
@NullMarked
package dev.millrace.files.internal.jsonl;

import org.jspecify.annotations.NullMarked;
