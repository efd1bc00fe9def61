/** The {@code millrace} command. It parses arguments and prints; everything that it does is a library call. */
@NullMarked
package dev.millrace.cli;

import org.jspecify.annotations.NullMarked;
