/** Tables, plots and helpers for IJava. Start at {@link dev.millrace.notebook.IJava#connect}. */
@NullMarked
package dev.millrace.notebook;

import org.jspecify.annotations.NullMarked;
