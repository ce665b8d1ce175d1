# The FFTrees side of benchmarks/rules.py.
#   Rscript rules_fftrees.R export FOLDER NAME...   writes tables that the package ships
#   Rscript rules_fftrees.R fit FOLDER NAME...      fits ifan on each stored split
suppressMessages(library(FFTrees))
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name, ending) file.path(arguments[2], paste0(name, ending))

fill_from <- function(table, train) {
  for (cue in names(table)) {
    known <- na.omit(table[train, cue])
    typical <- if (is.numeric(known)) median(known) else names(which.max(base::table(known)))
    table[is.na(table[[cue]]), cue] <- typical
  }
  table
}

for (name in arguments[-(1:2)]) {
  if (arguments[1] == "export") {
    write.csv(get(name), path(name, ".source.csv"), row.names = FALSE, na = "")
    next
  }
  table <- read.csv(path(name, ".csv"), na.strings = "")
  table$outcome <- table$outcome == "yes"
  splits <- as.matrix(read.csv(path(name, ".splits.csv"), header = FALSE)) == 1
  results <- t(apply(splits, 1, function(train) {
    filled <- fill_from(table, train)
    time <- system.time(suppressWarnings(suppressMessages(
      fit <- FFTrees(outcome ~ ., filled[train, ], algorithm = "ifan", goal = "bacc",
                     max.levels = 4, do.comp = FALSE,
                     quiet = list(ini = TRUE, fin = TRUE, mis = TRUE, set = TRUE))
    )))
    said <- suppressWarnings(suppressMessages(predict(fit, filled[!train, ])))
    truth <- table$outcome[!train]
    c(balanced_accuracy = (mean(said[truth]) + mean(!said[!truth])) / 2,
      seconds = time[["user.self"]] + time[["sys.self"]])
  }))
  write.csv(results, path(name, ".ifan.csv"), row.names = FALSE)
}
