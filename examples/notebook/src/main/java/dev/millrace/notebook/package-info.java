/** What the notebook kernel adds: tables and plots as HTML, and {@link dev.millrace.notebook.Notebook}'s helpers. */
@NullMarked
package dev.millrace.notebook;

import org.jspecify.annotations.NullMarked;
