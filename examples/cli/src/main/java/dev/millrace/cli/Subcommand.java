package dev.millrace.cli;

/** A picocli command that {@link java.util.ServiceLoader} finds on the class path, as it does the benchmarks in a checkout. */
public interface Subcommand {}
