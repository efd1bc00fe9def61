/** What the text formats share: opening, seeking, numbers and dates. */
@NullMarked
package dev.millrace.files.internal.text;

import org.jspecify.annotations.NullMarked;
