/** The options and the status port of a trainer that runs for long. */
@NullMarked
package dev.millrace.cli.operating;

import org.jspecify.annotations.NullMarked;
