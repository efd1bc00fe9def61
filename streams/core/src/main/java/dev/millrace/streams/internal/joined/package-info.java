/** Sources that are made of others: mixes, concatenations and repeats. */
@NullMarked
package dev.millrace.streams.internal.joined;

import org.jspecify.annotations.NullMarked;
