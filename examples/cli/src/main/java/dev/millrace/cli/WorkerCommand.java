package dev.millrace.cli;

import dev.millrace.cluster.NamedPipeline;
import dev.millrace.cluster.Node;
import dev.millrace.cluster.NodeBuilder;
import dev.millrace.streams.Workers;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "worker",
        description = "Runs pipelines' steps for a trainer, and for each one that follows it, until it is stopped.",
        sortOptions = false)
final class WorkerCommand implements Callable<Integer> {
    private static final String PASSWORD = "MILLRACE_TLS_PASSWORD";

    @Parameters(paramLabel = "HOST:PORT", description = "The trainer's node.")
    String trainer = "";

    @Option(
            names = "--class-path",
            paramLabel = "PATH",
            description = "Jars and folders that offer NamedPipeline services.")
    String classPath = "";

    @Option(names = "--pipeline", paramLabel = "NAME", description = "Serve only these. Default: all that are found.")
    List<String> names = new ArrayList<>();

    @Option(names = "--slots", paramLabel = "N", description = "Tasks at once. Default: the cores.")
    int slots = Workers.defaultParallelism();

    @Option(names = "--host", paramLabel = "HOST", description = "Where to listen. Any but ${DEFAULT-VALUE} needs TLS.")
    String host = "127.0.0.1";

    @Option(names = "--port", paramLabel = "N", description = "Default: a free one.")
    int port;

    @Option(
            names = "--tls",
            arity = "2",
            paramLabel = "STORE",
            description = "The key store and the trust store. Their password is in " + PASSWORD + ".")
    List<Path> stores = new ArrayList<>();

    @Mixin
    Output output = new Output();

    @Override
    public Integer call() throws InterruptedException, IOException {
        NodeBuilder builder = Node.joining(trainer).bind(host, port);
        if (!stores.isEmpty()) {
            builder.tls(stores.get(0), stores.get(1), System.getenv().getOrDefault(PASSWORD, ""));
        }
        List<URL> urls = new ArrayList<>();
        for (String entry : classPath.split(File.pathSeparator, -1)) {
            if (!entry.isEmpty()) {
                urls.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader classes =
                new URLClassLoader(urls.toArray(URL[]::new), getClass().getClassLoader())) {
            List<NamedPipeline> pipelines = ServiceLoader.load(NamedPipeline.class, classes).stream()
                    .map(ServiceLoader.Provider::get)
                    .filter(pipeline -> names.isEmpty() || names.contains(pipeline.name()))
                    .toList();
            List<String> found = pipelines.stream().map(NamedPipeline::name).toList();
            if (found.isEmpty() || !found.containsAll(names)) {
                throw new IllegalArgumentException("Found the pipelines " + found + "; list yours in META-INF/services/"
                        + NamedPipeline.class.getName() + " on --class-path");
            }
            while (true) {
                try (Node node = builder.start()) {
                    node.serve(pipelines, slots);
                    output.result(
                            Map.of("address", node.address(), "pipelines", found),
                            "Serving " + found + " at " + node.address() + " for " + trainer);
                    node.awaitEnd();
                }
            }
        }
    }
}
