package dev.millrace.files.internal;

import dev.millrace.files.FileFormat;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files that a path or glob stands for. */
public final class FileList {
    private static final Pattern GLOB = Pattern.compile("[*?\\[{]");

    /** A partition's key may start with an underscore. */
    private static final Pattern HIDDEN = Pattern.compile("(?s)(.*/)?(\\.|_(?![^/]*=[^/]*/)).*");

    /** Hive and Athena write their files with no extension. */
    private static final Map<String, FileFormat> MARKS = Map.of(
            "PAR1",
            FileFormat.PARQUET,
            "Obj\1",
            FileFormat.AVRO,
            "ARRO",
            FileFormat.ARROW,
            "\u0093NUM",
            FileFormat.NUMPY);

    private FileList() {}

    /** Returns at least one file, in order of name. Of a folder's, it leaves out those whose names are not {@code wanted}, and metadata. */
    public static List<DataFile> find(FileSystem system, String location, Predicate<String> wanted, String kinds) {
        try {
            Path exact = existing(system, location);
            Matcher glob = GLOB.matcher(location);
            List<DataFile> files;
            if (exact != null && Files.isDirectory(exact)) {
                files = inFolder(exact, wanted);
            } else if (exact != null && Files.isRegularFile(exact)) {
                files = List.of(DataFile.of(exact, String.valueOf(exact.getFileName())));
            } else if (exact != null) {
                throw new SourceException(
                        location + " is a pipe or device, which cannot be read twice; save it to a file");
            } else if (glob.find()) {
                files = glob(system, location, glob.start());
            } else {
                throw new SourceException("There is no file or folder " + location);
            }
            if (files.isEmpty()) {
                throw new SourceException("Found no " + kinds + " in " + location);
            }
            return files;
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            throw new SourceException("Cannot list " + location + ": " + e, e);
        }
    }

    public static FileFormat formatOf(List<DataFile> files) {
        Map<FileFormat, String> examples = new EnumMap<>(FileFormat.class);
        for (DataFile file : files) {
            FileFormat format = FileFormat.of(file.name())
                    .or(() -> Optional.ofNullable(MARKS.get(new String(file.start(4), StandardCharsets.ISO_8859_1))))
                    .orElseThrow(() -> new SourceException("The name " + file.path()
                            + " does not say which format it is in; set format(...)"
                            + (files.size() > 1 ? ", or leave it out with a glob" : "")));
            examples.putIfAbsent(format, file.path());
        }
        if (examples.size() > 1) {
            throw new SourceException(
                    "The files are of several formats, such as " + examples.values() + "; choose some with a glob");
        }
        return examples.keySet().iterator().next();
    }

    private static @Nullable Path existing(FileSystem system, String location) throws IOException {
        try {
            Path path = system.getPath(location);
            // Files.exists would take a store that refuses, or cannot be reached, for a missing file.
            system.provider().checkAccess(path);
            return location.isEmpty() ? null : path;
        } catch (NoSuchFileException | InvalidPathException e) {
            return null; // A glob is no valid path on Windows.
        }
    }

    private static List<DataFile> glob(FileSystem system, String location, int firstWildcard) throws IOException {
        int slash = Math.max(
                location.lastIndexOf('/', firstWildcard), location.lastIndexOf(system.getSeparator(), firstWildcard));
        Path root = system.getPath(slash < 0 ? "." : location.substring(0, slash + 1));
        String pattern = location.substring(slash + 1).replace(system.getSeparator(), "/");
        // As in a shell, "**/" also stands for no folder at all.
        PathMatcher matcher =
                system.getPathMatcher("glob:" + (pattern.contains("{") ? pattern : pattern.replace("**/", "{**/,}")));
        int depth = pattern.contains("**") ? Integer.MAX_VALUE : pattern.split("/", -1).length;
        return Files.isDirectory(root) ? visible(root, walk(root, depth), matcher::matches) : List.of();
    }

    private static List<DataFile> inFolder(Path folder, Predicate<String> wanted) throws IOException {
        List<Path> below = walk(folder, Integer.MAX_VALUE);
        Folders.refuseLogs(folder, below);
        List<DataFile> all = visible(folder, below, path -> wanted.test(String.valueOf(path.getFileName())));
        List<DataFile> data = all.stream()
                .filter(file ->
                        !Folders.isMetadata(file.name().substring(file.name().lastIndexOf('/') + 1)))
                .toList();
        Folders.refuseSplits(folder, data.stream().map(DataFile::name).toList());
        return data;
    }

    private static List<Path> walk(Path root, int depth) throws IOException {
        try (Stream<Path> paths = Files.walk(root, depth, FileVisitOption.FOLLOW_LINKS)) {
            return paths.toList();
        }
    }

    private static List<DataFile> visible(Path root, List<Path> paths, Predicate<Path> wanted) throws IOException {
        SortedMap<String, Path> found = new TreeMap<>();
        for (Path path : paths) {
            Path relative = root.relativize(path);
            String name = relative.toString().replace(root.getFileSystem().getSeparator(), "/");
            // A broken link is kept, so that it fails instead of going missing.
            if (!Files.isDirectory(path)
                    && wanted.test(relative)
                    && !HIDDEN.matcher(name).matches()) {
                found.put(name, path);
            }
        }
        List<DataFile> files = new ArrayList<>();
        for (Map.Entry<String, Path> file : found.entrySet()) {
            files.add(DataFile.of(file.getValue(), file.getKey()));
        }
        return files;
    }
}
