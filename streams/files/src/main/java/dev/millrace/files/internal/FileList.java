package dev.millrace.files.internal;

import dev.millrace.files.FileFormat;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystem;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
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

    private FileList() {}

    /** Returns at least one file, in order of name. A folder's files that are not recognized are passed over. */
    public static List<DataFile> find(FileSystem system, String location, Predicate<String> recognized, String kinds) {
        try {
            Path exact = existing(system, location);
            Matcher glob = GLOB.matcher(location);
            List<DataFile> files;
            if (exact != null && Files.isDirectory(exact)) {
                files = walk(exact, Integer.MAX_VALUE, path -> recognized.test(String.valueOf(path.getFileName())));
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
        Map<FileFormat, Path> examples = new EnumMap<>(FileFormat.class);
        for (DataFile file : files) {
            FileFormat format = FileFormat.of(file.name())
                    .orElseThrow(() -> new SourceException("The name " + file.path()
                            + " does not say whether it is CSV, JSON Lines or Parquet; set format(...)"));
            examples.putIfAbsent(format, file.path());
        }
        if (examples.size() > 1) {
            throw new SourceException(
                    "The files are of several formats, such as " + examples.values() + "; choose some with a glob");
        }
        return examples.keySet().iterator().next();
    }

    private static @Nullable Path existing(FileSystem system, String location) {
        try {
            Path path = system.getPath(location);
            return !location.isEmpty() && Files.exists(path) ? path : null;
        } catch (InvalidPathException e) {
            return null; // As a glob is on Windows.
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
        return Files.isDirectory(root) ? walk(root, depth, matcher::matches) : List.of();
    }

    private static List<DataFile> walk(Path root, int depth, Predicate<Path> wanted) throws IOException {
        SortedMap<String, Path> found = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(root, depth, FileVisitOption.FOLLOW_LINKS)) {
            // A broken link is kept, so that it fails instead of going missing.
            paths.filter(path -> !Files.isDirectory(path)).forEach(path -> {
                Path relative = root.relativize(path);
                String name = relative.toString().replace(root.getFileSystem().getSeparator(), "/");
                if (wanted.test(relative) && !name.matches("(?s)(.*/)?[._].*")) {
                    found.put(name, path);
                }
            });
        }
        List<DataFile> files = new ArrayList<>();
        for (Map.Entry<String, Path> file : found.entrySet()) {
            files.add(DataFile.of(file.getValue(), file.getKey()));
        }
        return files;
    }
}
