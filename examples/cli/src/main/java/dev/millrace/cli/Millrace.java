package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.DateOrder;
import dev.millrace.files.FileFormat;
import dev.millrace.rows.DataException;
import dev.millrace.streams.SourceException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The entry point. */
@Command(
        name = "millrace",
        description = "Turns stored or still-arriving data into training batches.",
        footer = "  run       Runs FILE.java, a program of yours, with Millrace on its class path.",
        subcommands = {
            DemoCommand.class,
            DoctorCommand.class,
            BrokerCommand.class,
            PeekCommand.class,
            TrainCommand.class,
            RollbackCommand.class,
            PredictCommand.class,
            ExportCommand.class,
            WorkerCommand.class
        })
public final class Millrace {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = CommandLine.ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
        System.setOut(System.err); // Whatever a library prints must not end up among the JSON.
        System.getProperties().putIfAbsent("ai.djl.pytorch.num_threads", "1"); // Faster for small batches.
        System.exit(run(out, new PrintWriter(System.err, true, UTF_8), args));
    }

    /** Runs a command and returns its exit code: 0, 1 if it failed, or 2 if it was called wrongly. */
    public static int run(PrintWriter out, PrintWriter err, String... args) {
        CommandLine command = new CommandLine(new Millrace());
        ServiceLoader.load(Subcommand.class).forEach(command::addSubcommand);
        return command.setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .registerConverter(FileFormat.class, text -> constant(FileFormat.class, text))
                .registerConverter(DateOrder.class, text -> constant(DateOrder.class, text))
                .registerConverter(PlanOptions.Kind.class, text -> constant(PlanOptions.Kind.class, text))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(Millrace::misuse)
                .setExecutionExceptionHandler(Millrace::failure)
                .execute(args);
    }

    /** Parses a constant as options spell it: {@code day-first}. */
    private static <E extends Enum<E>> E constant(Class<E> type, String text) {
        Map<String, E> constants = new LinkedHashMap<>();
        for (E constant : type.getEnumConstants()) {
            constants.put(constant.name().toLowerCase(Locale.ROOT).replace('_', '-'), constant);
        }
        E constant = constants.get(text.toLowerCase(Locale.ROOT).replace('_', '-'));
        if (constant == null) {
            throw new CommandLine.TypeConversionException("expected one of " + constants.keySet() + ", got " + text);
        }
        return constant;
    }

    private static int misuse(CommandLine.ParameterException e, String[] args) {
        CommandLine command = e.getCommandLine();
        if (args.length == 0) {
            command.usage(command.getErr());
        } else {
            command.getErr().println("millrace: " + e.getMessage());
            command.getErr().println("Try '" + command.getCommandSpec().qualifiedName() + " --help'.");
        }
        return 2;
    }

    private static int failure(Exception e, CommandLine command, CommandLine.ParseResult parsed) throws Exception {
        if (e instanceof DataException
                || e instanceof SourceException
                || e instanceof UncheckedIOException
                || e instanceof IllegalArgumentException
                || e instanceof IllegalStateException) {
            command.getErr()
                    .println("millrace: " + BatchTable.printable(Advice.asOptions(String.valueOf(e.getMessage()))));
            return 1;
        }
        throw e;
    }
}
