/** Where a run stands, and its stored form. */
@NullMarked
package dev.millrace.loaders.internal.state;

import org.jspecify.annotations.NullMarked;
