// The header that a job includes. The API is declared in these files:
//
//   api/command.hpp         run(), a program's main(); Command and Option
//   api/job.hpp             Job: cache files, parameters, counters and custom sources
//   api/source.hpp          Source: the lines, rows and files of the input
//   api/flow.hpp            Flow: map(), write(), keep() and collect()
//   api/pairs.hpp           Pairs: reduce(), group(), partitioners and secondary sort
//   api/records.hpp         Line, Row and Values: the arguments of mappers and reducers
//   runtime/job_config.hpp  JobConfig: the standard options as a struct
//   embed.hpp               run_on(): a job inside a program that uses MPI itself
#pragma once

#include "millrace/api/command.hpp"
#include "millrace/api/job.hpp"
#include "millrace/util/strings.hpp"
