/** Files behind an address, read by ranges. */
@NullMarked
package dev.millrace.files.internal.web;

import org.jspecify.annotations.NullMarked;
