/** What a loader is: its input, and a list of operators. Running, describing, identifying and offloading all walk that list. */
@NullMarked
package dev.millrace.loaders.internal.plan;

import org.jspecify.annotations.NullMarked;
